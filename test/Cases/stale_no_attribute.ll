; A body reads work-item id y yet carries amdgpu-no-workitem-id-y, as after an edit or a second link.
; LLVM 22: trusts the attribute and copies it to the kernel, silently. That is allowed: the input is
; undefined.
; Right: a visible body outranks the attribute, so both functions lose it (a safe refinement).
;
; RUN: %facts %s | %check_summary %s --match-full-lines
; CHECK: reads_y: needs(workitem-id-y) agprs=0
; CHECK: kernel: needs(workitem-id-y) agprs=0

target triple = "amdgcn-amd-amdhsa"

define internal void @reads_y(ptr addrspace(1) %out) #0 "amdgpu-no-workitem-id-y" {
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  store volatile i32 %y, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @kernel(ptr addrspace(1) %out) #0 {
  call void @reads_y(ptr addrspace(1) %out)
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.y()

attributes #0 = { "target-cpu"="gfx90a" }

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
