; The kernel calls an internal optnone function, whose body is exact and visible.
; LLVM 22: does not read the body, so the kernel gets no amdgpu-no-* attribute.
; Right: both need only work-item id y. The attributes go on the callee too, so that the two agree.
;
; RUN: %facts %s | %check_summary %s --match-full-lines
; CHECK: reads_y: needs(workitem-id-y) agprs=0
; CHECK: kernel: needs(workitem-id-y) agprs=0

target triple = "amdgcn-amd-amdhsa"

define internal void @reads_y(ptr addrspace(1) %out) #0 noinline optnone {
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
