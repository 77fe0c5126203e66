; Hidden arguments are tracked by byte.
; RUN: %facts -mcpu=gfx900 %s | %check_summary %s --match-full-lines -DALL="implicitarg-ptr queue-ptr hostcall-ptr multigrid-sync-arg heap-ptr default-queue completion-action"
target triple = "amdgcn-amd-amdhsa"

define internal ptr addrspace(4) @hidden() {
  %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  ret ptr addrspace(4) %h
}

define internal void @read8(ptr addrspace(4) %p) {
  load volatile i64, ptr addrspace(4) %p
  ret void
}

; Each caller answers for its own reads, through a shared getter and a shared reader.
; CHECK: ends_before_hostcall: needs(implicitarg-ptr)
define amdgpu_kernel void @ends_before_hostcall() {
  %h = call ptr addrspace(4) @hidden()
  %p = getelementptr i8, ptr addrspace(4) %h, i64 72
  call void @read8(ptr addrspace(4) %p)
  ret void
}

; CHECK: one_byte_of_hostcall: needs(implicitarg-ptr hostcall-ptr)
define amdgpu_kernel void @one_byte_of_hostcall() {
  %h = call ptr addrspace(4) @hidden()
  %p = getelementptr i8, ptr addrspace(4) %h, i64 73
  call void @read8(ptr addrspace(4) %p)
  ret void
}

; CHECK: phi_skips_what_lies_between: needs(implicitarg-ptr queue-ptr)
define amdgpu_kernel void @phi_skips_what_lies_between(i1 %c) {
entry:
  %h = call ptr addrspace(4) @hidden()
  br i1 %c, label %far, label %join
far:
  %q = getelementptr i64, ptr addrspace(4) %h, i64 25
  br label %join
join:
  %p = phi ptr addrspace(4) [ %h, %entry ], [ %q, %far ]
  load volatile i64, ptr addrspace(4) %p
  ret void
}

; CHECK: counted_loop: needs(implicitarg-ptr)
define amdgpu_kernel void @counted_loop() {
entry:
  %h = call ptr addrspace(4) @hidden()
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr i32, ptr addrspace(4) %h, i64 %i
  load volatile i32, ptr addrspace(4) %p
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, 3
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK: open_loop: needs([[ALL]])
define amdgpu_kernel void @open_loop() {
entry:
  %h = call ptr addrspace(4) @hidden()
  br label %loop
loop:
  %p = phi ptr addrspace(4) [ %h, %entry ], [ %next, %loop ]
  %more = load volatile i1, ptr addrspace(4) %p
  %next = getelementptr i8, ptr addrspace(4) %p, i64 1
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: guarded_index: needs(implicitarg-ptr)
define amdgpu_kernel void @guarded_index(i32 %i) {
  %h = call ptr addrspace(4) @hidden()
  %ok = icmp ult i32 %i, 3
  br i1 %ok, label %read, label %exit
read:
  %p = getelementptr i32, ptr addrspace(4) %h, i32 %i
  load volatile i32, ptr addrspace(4) %p
  ret void
exit:
  ret void
}

; A signed test leaves the index free to be negative.
; CHECK: signed_guard: needs([[ALL]])
define amdgpu_kernel void @signed_guard(i32 %i) {
  %h = call ptr addrspace(4) @hidden()
  %end = getelementptr i8, ptr addrspace(4) %h, i64 240
  %ok = icmp slt i32 %i, 3
  br i1 %ok, label %read, label %exit
read:
  %p = getelementptr i32, ptr addrspace(4) %end, i32 %i
  load volatile i32, ptr addrspace(4) %p
  ret void
exit:
  ret void
}

; CHECK: through_stack_slot: needs(implicitarg-ptr heap-ptr)
define amdgpu_kernel void @through_stack_slot() {
  %slot = alloca ptr addrspace(4), addrspace(5)
  %h = call ptr addrspace(4) @hidden()
  store ptr addrspace(4) %h, ptr addrspace(5) %slot
  %back = load ptr addrspace(4), ptr addrspace(5) %slot
  %p = getelementptr i8, ptr addrspace(4) %back, i64 96
  load volatile i64, ptr addrspace(4) %p
  ret void
}

; CHECK: copied: needs(implicitarg-ptr hostcall-ptr multigrid-sync-arg)
define amdgpu_kernel void @copied(ptr %to) {
  %h = call ptr addrspace(4) @hidden()
  call void @llvm.memcpy.p0.p4.i64(ptr %to, ptr addrspace(4) %h, i64 89, i1 false)
  ret void
}

; CHECK: made_an_integer: needs([[ALL]])
define amdgpu_kernel void @made_an_integer() {
  %h = call ptr addrspace(4) @hidden()
  ptrtoint ptr addrspace(4) %h to i64
  ret void
}

; CHECK: returned_outside: needs([[ALL]])
define ptr addrspace(4) @returned_outside() {
  %h = call ptr addrspace(4) @hidden()
  ret ptr addrspace(4) %h
}

; CHECK: past_the_explicit_arguments: needs(implicitarg-ptr hostcall-ptr)
define amdgpu_kernel void @past_the_explicit_arguments(i32 %a) {
  %k = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
  %p = getelementptr i8, ptr addrspace(4) %k, i64 88
  load volatile i64, ptr addrspace(4) %p
  ret void
}

; CHECK: within_the_explicit_arguments: needs()
define amdgpu_kernel void @within_the_explicit_arguments(i32 %a) {
  %k = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
  load volatile i32, ptr addrspace(4) %k
  ret void
}
