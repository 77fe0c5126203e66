; Older LLVMs write down the waves that a block of 1024 threads implies. That is nobody's request,
; and must not keep a smaller block from its registers.
; RUN: opt -mcpu=gfx90a -passes=amdgpu-attributor %s -o %t.bc
; RUN: gridfold check %t.bc --deny warnings
; RUN: echo '{"version": 1, "kernels": [{"name": "k", "launches": [{"block": 256}]}]}' > %t.json
; RUN: gridfold opt %t.bc --facts %t.json -S -o - | %check_summary %s --match-full-lines
; CHECK: k: needs() agprs=0 flat=256,256 shape=256x1x1
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k() { ret void }
