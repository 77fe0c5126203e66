; A 1024-thread kernel holds 48 AGPRs and calls a function that, needing none, may take all 128 registers as VGPRs.
; Right: the callee is limited to the caller's 80 VGPRs, or the total above 128 is diagnosed.
;
; RUN: %facts %s | %check_summary %s --match-full-lines
; CHECK: holder: needs() agprs=48 flat=1,1024
; RUN: %facts %s | llc -filetype=obj -o %t.o
; RUN: gridfold compare %t.o %t.o | FileCheck %s --check-prefix=DIAGNOSED
; DIAGNOSED: holder {{.* cannot launch 1024 threads|[0-9 ]+ 4 0 same}}

target triple = "amdgcn-amd-amdhsa"

define internal void @wide() #1 {
  %a = call <32 x i32> asm sideeffect "; make $0", "=v"()
  %b = call <32 x i32> asm sideeffect "; make $0", "=v"()
  %c = call <32 x i32> asm sideeffect "; make $0", "=v"()
  call void asm sideeffect "; use $0", "v"(<32 x i32> %a)
  call void asm sideeffect "; use $0", "v"(<32 x i32> %b)
  call void asm sideeffect "; use $0", "v"(<32 x i32> %c)
  ret void
}
define amdgpu_kernel void @holder() #0 {
  call void asm sideeffect "", "~{a47}"()
  call void @wide()
  ret void
}
attributes #0 = { "target-cpu"="gfx90a" "amdgpu-flat-work-group-size"="1,1024" }
attributes #1 = { noinline norecurse nounwind "target-cpu"="gfx90a" }
