; llc ignores the invalid range "0,0" and lets @invalid launch with 1024 work-items.
; LLVM 22: silently rewrites it to "1,0" and tells @plain it runs with at most 128 (unsound).
; Right: a diagnostic, or the range counts as the default; either way @plain gets no bound.
;
; RUN: %facts %s | %check_summary %s --match-full-lines
; CHECK: plain: needs() agprs=0
; CHECK: invalid: needs() agprs=0
; CHECK: valid: needs() agprs=0 flat=128,128
; RUN: gridfold opt -O3 -S %s -o - | %check_summary %s --check-prefix=O3
; O3: invalid: needs() agprs=0{{( waves=4,8)?$}}
; O3: valid: needs() agprs=0 flat=128,128

target triple = "amdgcn-amd-amdhsa"

define internal void @plain(ptr addrspace(1) %out) #0 {
  store volatile i32 1, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @invalid(ptr addrspace(1) %out) #0 "amdgpu-flat-work-group-size"="0,0" {
  call void @plain(ptr addrspace(1) %out)
  ret void
}

define amdgpu_kernel void @valid(ptr addrspace(1) %out) #0 "amdgpu-flat-work-group-size"="128,128" {
  call void @plain(ptr addrspace(1) %out)
  ret void
}

attributes #0 = { "target-cpu"="gfx90a" }

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
