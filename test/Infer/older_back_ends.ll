; gridfold writes no attribute that this LLVM's own inference would not, and says what it left out.
; RUN: names() { grep -oE '"amdgpu-(no-[a-z-]*|agpr-alloc)"' | grep -v no-wwm | sort -u; }
; RUN: opt -mcpu=gfx90a -passes=amdgpu-attributor -S %s | names > %t.theirs
; RUN: %facts -mcpu=gfx90a %s | names | diff %t.theirs -
; RUN: gridfold explain --all %s --mcpu gfx90a > %t.notes
; RUN: for name in amdgpu-no-flat-scratch-init amdgpu-agpr-alloc; do \
; RUN:   { cat %t.theirs; grep 'back end does not read' %t.notes || true; } | grep $name > /dev/null || exit 1; done
; RUN: not grep -F -f <(tr -d '"' < %t.theirs) %t.notes
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @empty() { ret void }

define amdgpu_kernel void @names_agprs() {
  call void asm "", "~{a7}"()
  ret void
}
