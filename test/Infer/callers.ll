; Bounds flow down only to a function whose callers are all known.
; RUN: %facts -mcpu=gfx900 %s | %check_summary %s --match-full-lines
target triple = "amdgcn-amd-amdhsa"

@alias = internal alias void (), ptr @aliased
@public_alias = alias void (), ptr @publicly_aliased
@public_table = constant ptr @in_public_table
@copied_table = internal constant ptr @in_copied_table
@integer_table = internal constant ptr @read_as_integer
@llvm.used = appending global [1 x ptr] [ptr @used]
declare void @outside(ptr)

; CHECK: aliased: needs() flat=1,64
define internal void @aliased() { ret void }
; CHECK: passed: needs() flat=1,64
define internal void @passed() { ret void }
; CHECK: compared: needs() flat=1,64
define internal void @compared() { ret void }
; CHECK: unoptimized: needs() flat=1,64
define internal void @unoptimized() noinline optnone { ret void }

; CHECK: external: needs()
define void @external() { ret void }
; CHECK: publicly_aliased: needs()
define internal void @publicly_aliased() { ret void }
; CHECK: in_public_table: needs()
define internal void @in_public_table() { ret void }
; CHECK: in_copied_table: needs()
define internal void @in_copied_table() { ret void }
; CHECK: read_as_integer: needs()
define internal void @read_as_integer() { ret void }
; CHECK: used: needs()
define internal void @used() { ret void }
; CHECK: stored: needs()
define internal void @stored() { ret void }
; CHECK: handed_out: needs()
define internal void @handed_out() { ret void }
; CHECK: in_aggregate: needs()
define internal void @in_aggregate() { ret void }
; CHECK: returned: needs()
define internal void @returned() { ret void }

define ptr @returns() {
  ret ptr @returned
}
define internal void @apply(ptr %f) {
  call void %f()
  ret void
}
; No launch reaches this caller, so it does not count.
define internal void @dead() {
  call void @aliased()
  ret void
}

define amdgpu_kernel void @kernel(ptr %p) "amdgpu-flat-work-group-size"="1,64" {
  call void @alias()
  call void @apply(ptr @passed)
  icmp eq ptr %p, @compared
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @copied_table, i64 8, i1 false)
  load i64, ptr @integer_table
  store ptr @stored, ptr %p
  store { ptr } { ptr @in_aggregate }, ptr %p
  call void @outside(ptr @handed_out)
  call void @compared()
  call void @unoptimized()
  call void @external()
  call void @publicly_aliased()
  call void @in_public_table()
  call void @in_copied_table()
  call void @read_as_integer()
  call void @used()
  call void @stored()
  call void @handed_out()
  call void @in_aggregate()
  call void @returned()
  ret void
}
