; One helper is shared by a kernel that asks for eight waves (64 VGPRs) and one that asks for one to two.
; Right: the helper is compiled for the stricter caller, so @dense stays within 64 VGPRs.
;
; RUN: %facts %s | %check_summary %s --match-full-lines
; CHECK: shared: needs() agprs=0 flat=1,256 waves=8,8
; RUN: %facts %s | llc | FileCheck %s --check-prefix=ASM
; ASM: .name: dense
; ASM: .vgpr_count: {{([0-5]?[0-9]|6[0-4])$}}

target triple = "amdgcn-amd-amdhsa"

define internal void @shared(ptr addrspace(1) %p) #2 {
  %a = load volatile <32 x i32>, ptr addrspace(1) %p
  %b = load volatile <32 x i32>, ptr addrspace(1) %p
  %c = load volatile <32 x i32>, ptr addrspace(1) %p
  store volatile <32 x i32> %a, ptr addrspace(1) %p
  store volatile <32 x i32> %b, ptr addrspace(1) %p
  store volatile <32 x i32> %c, ptr addrspace(1) %p
  ret void
}
define amdgpu_kernel void @dense(ptr addrspace(1) %p) #0 {
  call void @shared(ptr addrspace(1) %p)
  ret void
}
define amdgpu_kernel void @sparse(ptr addrspace(1) %p) #1 {
  call void @shared(ptr addrspace(1) %p)
  ret void
}
attributes #0 = { "target-cpu"="gfx90a" "amdgpu-flat-work-group-size"="1,256" "amdgpu-waves-per-eu"="8,8" }
attributes #1 = { "target-cpu"="gfx90a" "amdgpu-flat-work-group-size"="1,256" "amdgpu-waves-per-eu"="1,2" }
attributes #2 = { noinline nounwind "target-cpu"="gfx90a" }
