; One of two callers leaves x unbounded (~0U); both bound y and z.
; LLVM 22: one unbounded dimension discards all three, so @plain gets no bound.
; Right: dimensions merge independently, giving 4294967295,8,1.
;
; RUN: %facts %s | %check_summary %s --match-full-lines
; CHECK: plain: needs() agprs=0 groups=4294967295,8,1

target triple = "amdgcn-amd-amdhsa"

define internal void @plain(ptr addrspace(1) %out) #0 {
  store volatile i32 1, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @wide(ptr addrspace(1) %out) #0 "amdgpu-max-num-workgroups"="4294967295,4,1" {
  call void @plain(ptr addrspace(1) %out)
  ret void
}

define amdgpu_kernel void @narrow(ptr addrspace(1) %out) #0 "amdgpu-max-num-workgroups"="16,8,1" {
  call void @plain(ptr addrspace(1) %out)
  ret void
}

attributes #0 = { "target-cpu"="gfx90a" }

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
