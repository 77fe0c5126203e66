; RUN: python3 %S/Inputs/expand.py < %s > %t.ll
; RUN: sed s/VERSION/500/ %t.ll | %facts -mcpu=gfx90a -pass-remarks-missed=gridfold 2>%t.why | FileCheck %s
; RUN: FileCheck %s --check-prefix=WHY < %t.why
; RUN: sed s/VERSION/400/ %t.ll | %facts -mcpu=gfx90a -pass-remarks=gridfold -pass-remarks-missed=gridfold 2>&1 >/dev/null \
; RUN:   | FileCheck %s --check-prefix=V4 --implicit-check-not='GridDivision in'
; V4: GridDivision declined in remainder: this code object version has no hidden sizes
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: @remainder(
; CHECK: [[P:%.*]] = getelementptr inbounds i8, ptr addrspace(4) %{{.*}}, i64 18
; CHECK-NEXT: [[R:%.*]] = load i16, ptr addrspace(4) [[P]]
; CHECK-NEXT: [[W:%.*]] = zext i16 [[R]] to i32
; CHECK-NEXT: store i32 [[W]]
define amdgpu_kernel void @remainder(ptr %out) {
  ;; SIZES
  %r = urem i32 %G, %S
  store i32 %r, ptr %out
  ret void
}

; CHECK-LABEL: @round_up_forms(
; CHECK-NOT: {{udiv|mul}}
; CHECK: icmp ne i16 %{{.*}}, 0
; CHECK: add nuw i64
; CHECK-NOT: {{udiv|mul}}
; CHECK: icmp ne i16 %{{.*}}, 0
; CHECK: [[N:%.*]] = add nuw i32
; CHECK-NEXT: store volatile i32 [[N]]
; CHECK-NOT: {{udiv|mul}}
; CHECK: icmp ugt i16 %{{.*}}, 0
; CHECK: ret void
define amdgpu_kernel void @round_up_forms(ptr %out) {
  ;; SIZES
  %G64 = zext i32 %G to i64
  %S64 = zext i32 %S to i64
  %sum = add i64 %G64, %S64
  %less = sub i64 %sum, 1
  %wide = udiv i64 %less, %S64
  store volatile i64 %wide, ptr %out
  %last = add i32 %G, -1
  %index = udiv i32 %last, %S
  %count = add i32 %index, 1
  store volatile i32 %count, ptr %out
  %q = udiv i32 %G, %S
  %full = mul i32 %S, %q
  %partial = icmp ult i32 %full, %G
  store volatile i1 %partial, ptr %out
  ret void
}

; CHECK-LABEL: @cannot_wrap_when_uniform(
; CHECK-NOT: udiv
; CHECK: ret void
define amdgpu_kernel void @cannot_wrap_when_uniform(ptr %out) "uniform-work-group-size"="true" !reqd_work_group_size !{i32 64, i32 1, i32 1} {
  ;; SIZES
  %sum = add i32 %G, %S
  %less = add i32 %sum, -1
  %q = udiv i32 %less, %S
  store i32 %q, ptr %out
  ret void
}

; CHECK-LABEL: @bounded_grid(
; CHECK-NOT: sdiv
; CHECK: ret void
define amdgpu_kernel void @bounded_grid(ptr %out) "amdgpu-max-num-workgroups"="1000,1,1" {
  ;; SIZES
  %pad = add i32 %S, -1
  %sum = add i32 %G, %pad
  %q = sdiv i32 %sum, %S
  store i32 %q, ptr %out
  ret void
}

; WHY: declined in may_wrap: the sum may wrap
; CHECK-LABEL: @may_wrap(
; CHECK: udiv i32 %sum, 48
define amdgpu_kernel void @may_wrap(ptr %out) "uniform-work-group-size"="true" !reqd_work_group_size !{i32 48, i32 1, i32 1} {
  ;; SIZES
  %sum = add i32 %G, 47
  %q = udiv i32 %sum, %S
  store i32 %q, ptr %out
  ret void
}

; WHY: declined in near_misses: the dividend may be negative
; WHY: declined in near_misses: the sum may wrap
; CHECK-LABEL: @near_misses(
; CHECK: %other_dimension = udiv
; CHECK: %signed = sdiv
; CHECK: %wrong_cast = udiv
; CHECK: %no_cast = udiv
; CHECK: %volatile = udiv
; CHECK: %narrow = udiv
; CHECK: %one_too_many = udiv
; CHECK: %wrapped = udiv
; CHECK: %inverted = udiv
define amdgpu_kernel void @near_misses(ptr %out) "uniform-work-group-size"="true" {
  ;; SIZES
  %other_dimension = udiv i32 %G, %Sy
  store volatile i32 %other_dimension, ptr %out
  %signed = sdiv i32 %G, %S
  store volatile i32 %signed, ptr %out
  %sext = sext i16 %S16 to i32
  %wrong_cast = udiv i32 %G, %sext
  store volatile i32 %wrong_cast, ptr %out
  %xy = load i32, ptr addrspace(4) %Sp
  %no_cast = udiv i32 %G, %xy
  store volatile i32 %no_cast, ptr %out
  %again = load volatile i32, ptr addrspace(4) %Gp
  %volatile = udiv i32 %again, %S
  store volatile i32 %volatile, ptr %out
  %G16 = trunc i32 %G to i16
  %narrow = udiv i16 %G16, %S16
  store volatile i16 %narrow, ptr %out
  %sum = add nuw i32 %G, %S
  %one_too_many = udiv i32 %sum, %S
  store volatile i32 %one_too_many, ptr %out
  %pad = add i32 %S, -1
  %loose = add nsw i32 %G, %pad
  %wrapped = udiv i32 %loose, %S
  store volatile i32 %wrapped, ptr %out
  %inverted = udiv i32 %S, %G
  store volatile i32 %inverted, ptr %out
  ret void
}

; WHY: declined in short_block: the kernel's hidden arguments are cut short
define amdgpu_kernel void @short_block(ptr %out) "amdgpu-implicitarg-num-bytes"="0" {
  ;; SIZES
  %q = udiv i32 %G, %S
  store i32 %q, ptr %out
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 VERSION}
