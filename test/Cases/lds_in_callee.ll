; A non-kernel function stores to an LDS variable on gfx90a, where a trap needs no queue pointer.
; LLVM 22: reserves the implicit argument pointer for a possible trap: 256 more bytes of kernel arguments.
; Right: neither function needs the implicit argument pointer.
;
; RUN: %facts %s | %check_summary %s --match-full-lines
; CHECK: uses_lds: needs() agprs=0
; CHECK: kernel: needs() agprs=0

target triple = "amdgcn-amd-amdhsa"

@shared = internal addrspace(3) global i32 poison

define internal void @uses_lds(ptr addrspace(1) %out) #0 {
  store volatile i32 1, ptr addrspace(3) @shared
  ret void
}

define amdgpu_kernel void @kernel(ptr addrspace(1) %out) #0 {
  call void @uses_lds(ptr addrspace(1) %out)
  ret void
}

attributes #0 = { "target-cpu"="gfx90a" }

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
