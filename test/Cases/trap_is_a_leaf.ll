; The kernel's only call is llvm.trap, which is not marked nocallback.
; Right: on gfx90a it still gets every amdgpu-no-* attribute and "amdgpu-agpr-alloc"="0".
;
; RUN: %facts %s | %check_summary %s --match-full-lines
; CHECK: guard: needs() agprs=0

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @guard(i32 %n) #0 {
  %bad = icmp slt i32 %n, 0
  br i1 %bad, label %stop, label %done
stop:
  call void @llvm.trap()
  unreachable
done:
  ret void
}
attributes #0 = { "target-cpu"="gfx90a" }
