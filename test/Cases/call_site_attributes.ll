; The only call is indirect, and its call site promises that two inputs are unused (see AMDGPUUsage).
; LLVM 22: ignores call-site attributes, so the kernel gets no amdgpu-no-* attribute.
; Right: the kernel gets exactly those two.
;
; RUN: %facts %s | %check_summary %s --match-full-lines
; CHECK: kernel: needs(all -workitem-id-z -dispatch-ptr)

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel(ptr addrspace(1) %out, ptr %target) #0 {
  call void %target(ptr addrspace(1) %out) "amdgpu-no-dispatch-ptr" "amdgpu-no-workitem-id-z"
  ret void
}

attributes #0 = { "target-cpu"="gfx90a" }

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
