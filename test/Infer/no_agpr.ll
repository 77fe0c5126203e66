; LLVM 19 and 20 can only be told that no AGPRs are needed, and heed that only in a kernel.
; UNSUPPORTED: agpr-counts
; RUN: %facts -mcpu=gfx90a %s | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; CHECK: @leaf() [[NONE:#[0-9]+]]
define internal void @leaf() { ret void }
; CHECK: @calls() [[SOME:#[0-9]+]]
define amdgpu_kernel void @calls() {
  call void @leaf()
  ret void
}
; CHECK: @stale() [[SOME]]
define amdgpu_kernel void @stale() "amdgpu-no-agpr" {
  call void asm "", "~{a7}"()
  ret void
}
; CHECK: attributes [[NONE]] = { "amdgpu-no-agpr" "amdgpu-no-completion-action"
; CHECK: attributes [[SOME]] = { "amdgpu-no-completion-action"
