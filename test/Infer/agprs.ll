; RUN: %facts -mcpu=gfx942 %s | %check_summary %s --match-full-lines
; RUN: %facts -mcpu=gfx908 %s | %check_summary %s --check-prefix=GFX908
target triple = "amdgcn-amd-amdhsa"

; GFX908: aligned: needs(){{$}}
; CHECK: aligned: needs() agprs=8
define void @aligned() {
  call void asm "", "a,a"(i32 0, <4 x i32> zeroinitializer)
  ret void
}
; CHECK: packed: needs() agprs=5
define void @packed() {
  call void asm "", "a,v,a"(<4 x i32> zeroinitializer, i64 0, i32 0)
  ret void
}
; CHECK: reuses_inputs: needs() agprs=3
define void @reuses_inputs() {
  call { i64, i32 } asm "", "=a,=a,a"(i64 0)
  ret void
}
; CHECK: early_clobber: needs() agprs=4
define void @early_clobber() {
  call i64 asm "", "=&a,a"(i64 0)
  ret void
}
; CHECK: named: needs() agprs=13
define void @named() {
  call void asm "", "{a[8:11]},a,~{a3},~{v40}"(<4 x i32> zeroinitializer, i32 0)
  ret void
}
; CHECK: register: needs() agprs=56
define void @register() {
  call void @llvm.write_register.i32(metadata !{!"a55"}, i32 0)
  ret void
}
; CHECK: stale: needs() agprs=8
define void @stale() "amdgpu-agpr-alloc"="0" {
  call void @aligned()
  call void @packed()
  ret void
}
; CHECK: reserves: needs() agprs=32,64
define void @reserves() "amdgpu-agpr-alloc"="32,64" {
  ret void
}
; CHECK: calls_reserves: needs() agprs=32
define void @calls_reserves() {
  call void @reserves()
  ret void
}
; CHECK: unknown: needs(all)
define void @unknown(ptr %f) {
  call void %f()
  ret void
}
