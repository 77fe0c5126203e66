; Code that is added later, and an intrinsic that has no rule, may need everything.
; RUN: %facts -mcpu=gfx90a %s | %check_summary %s --match-full-lines
; RUN: gridfold explain %s --mcpu gfx90a | FileCheck %s --check-prefix=WHY
target triple = "amdgcn-amd-amdhsa"

; CHECK: sanitized: needs(all)
; WHY: will be instrumented by a sanitizer
define amdgpu_kernel void @sanitized() sanitize_address { ret void }

; CHECK: helper: needs(all)
define internal void @helper() sanitize_thread { ret void }
; CHECK: calls_sanitized: needs(all)
define amdgpu_kernel void @calls_sanitized() {
  call void @helper()
  ret void
}

; CHECK: traced: needs(all)
; WHY: will be instrumented with calls
define amdgpu_kernel void @traced() "instrument-function-entry-inlined"="enter" { ret void }
; CHECK: protected: needs(all)
define amdgpu_kernel void @protected() sspreq { ret void }

; CHECK: no_rule: needs(all)
; WHY: calls llvm.amdgcn.implicit.buffer.ptr, which gridfold does not know
define amdgpu_kernel void @no_rule() {
  call ptr addrspace(4) @llvm.amdgcn.implicit.buffer.ptr()
  ret void
}
; CHECK: becomes_a_call: needs(all)
define amdgpu_kernel void @becomes_a_call(ptr %p, ptr %q) {
  call void @llvm.memcpy.element.unordered.atomic.p0.p0.i32(ptr align 4 %p, ptr align 4 %q, i32 64, i32 4)
  ret void
}
; CHECK: of_a_later_llvm: needs(all)
define amdgpu_kernel void @of_a_later_llvm() {
  call void @llvm.amdgcn.s.barrier.of.tomorrow()
  ret void
}
declare void @llvm.amdgcn.s.barrier.of.tomorrow()

; CHECK: variadic: needs() agprs=0
define internal void @variadic(...) { ret void }
; CHECK: passes_its_stack: needs(flat-scratch-init) agprs=0
define amdgpu_kernel void @passes_its_stack() {
  call void (...) @variadic(i32 1)
  ret void
}

; CHECK: ordinary: needs() agprs=0
define amdgpu_kernel void @ordinary(ptr %p, ptr %q, float %x) {
  call void @llvm.memcpy.p0.p0.i32(ptr %p, ptr %q, i32 64, i1 false)
  call float @llvm.sqrt.f32(float %x)
  call void @llvm.amdgcn.s.barrier()
  ret void
}
