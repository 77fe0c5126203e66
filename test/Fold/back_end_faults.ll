; Each function has a shape that the back end gets wrong, and then near misses that it gets right.
; RUN: %opt -mcpu=gfx90a -passes=gridfold-avoid-faults -S %s -o %t.ll
; RUN: FileCheck %s --implicit-check-not='call {{.*}}softwqm' < %t.ll
; RUN: llc -mcpu=gfx90a -verify-machineinstrs %t.ll -o - | FileCheck %s --check-prefix=CODE
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: @dividend_of_23_bits(
; CHECK: softwqm.i32(i32 %d)
; CODE-LABEL: dividend_of_23_bits:
; CODE-NOT: v_trunc_f32
define i32 @dividend_of_23_bits(i32 %x, i32 %y) {
  %n = lshr i32 %x, 9
  %d = and i32 %y, 255
  %r = urem i32 %n, %d
  ret i32 %r
}

; CHECK-LABEL: @wide_by_constant(
; CHECK: softwqm.i64(i64 %n)
; CODE-LABEL: wide_by_constant:
; CODE-NOT: v_trunc_f32
define i64 @wide_by_constant(i64 %x) {
  %n = lshr i64 %x, 40
  %r = udiv i64 %n, 3
  ret i64 %r
}

; CHECK-LABEL: @narrow_low_halves(
; CHECK: softwqm.i64(i64 %d)
; CHECK: softwqm.i64(i64 %e)
; CODE-LABEL: narrow_low_halves:
; CODE-NOT: 0x7fff{{$}}
define i64 @narrow_low_halves(i16 %x, i16 %y) {
  %d = sext i16 %x to i64
  %r = urem i64 4294967288, %d
  %word = sext i16 %y to i32
  %e = zext i32 %word to i64
  %q = sdiv i64 1000, %e
  %wide = udiv i64 6442450944, %d
  %sum = add i64 %r, %q
  %all = add i64 %sum, %wide
  ret i64 %all
}

; CHECK-LABEL: @exact_divisions(
; CODE-LABEL: exact_divisions:
; CODE: v_trunc_f32
define i32 @exact_divisions(i32 %x, i32 %y) {
  %bits22 = lshr i32 %x, 10
  %bits24 = lshr i32 %x, 8
  %bits25 = lshr i32 %x, 7
  %byte = and i32 %y, 255
  %short = ashr i32 %x, 17
  %a = udiv i32 %bits22, %byte
  %b = udiv i32 %bits25, %byte
  %c = udiv i32 %bits24, 3
  %d = sdiv i32 %short, %byte
  %ab = xor i32 %a, %b
  %cd = xor i32 %c, %d
  %r = xor i32 %ab, %cd
  ret i32 %r
}

; CHECK-LABEL: @most_negative_short(
; CHECK: softwqm.i32(i32 %d)
define i32 @most_negative_short(i16 %x, i16 %y) {
  %n = sext i16 %x to i32
  %d = sext i16 %y to i32
  %r = sdiv i32 %n, %d
  ret i32 %r
}

; CHECK-LABEL: @most_negative_int(
; CHECK: softwqm.i64(i64 %d)
define i64 @most_negative_int(i32 %x, i32 %y) {
  %n = sext i32 %x to i64
  %d = sext i32 %y to i64
  %r = sdiv i64 %n, %d
  ret i64 %r
}

; CHECK-LABEL: @factor_of_ten_bits(
; CHECK: softwqm.i32(i32 %a)
; CHECK: softwqm.i32(i32 %c)
; CODE-LABEL: factor_of_ten_bits:
; CODE-NOT: v_dot4
define i32 @factor_of_ten_bits(i32 %w, i32 %x, i32 %y, i32 %z, i32 %sum) {
  %a = and i32 %w, 1023
  %b = and i32 %x, 1023
  %c = and i32 %y, 1023
  %d = and i32 %z, 1023
  %p = mul i32 %a, %b
  %q = mul i32 %c, %d
  %s = add i32 %p, %sum
  %r = add i32 %q, %s
  ret i32 %r
}

; CHECK-LABEL: @one_factor_in_both_lanes(
; CHECK: softwqm
; CHECK: softwqm
; CODE-LABEL: one_factor_in_both_lanes:
; CODE-NOT: v_dot4
define i32 @one_factor_in_both_lanes(<2 x i32> %x, i32 %y, i32 %sum) {
  %bytes = and <2 x i32> %x, splat (i32 255)
  %wide = and i32 %y, 1023
  %lane = insertelement <2 x i32> poison, i32 %wide, i64 0
  %both = shufflevector <2 x i32> %lane, <2 x i32> poison, <2 x i32> zeroinitializer
  %products = mul <2 x i32> %bytes, %both
  %p = extractelement <2 x i32> %products, i64 0
  %q = extractelement <2 x i32> %products, i64 1
  %s = add i32 %p, %sum
  %r = add i32 %q, %s
  ret i32 %r
}

; CHECK-LABEL: @packed_negative_zero(
; CHECK: softwqm
; CHECK: insertelement <2 x half> <half poison, half {{.*}}>, half %x
define [2 x <2 x half>] @packed_negative_zero(half %x) {
  %negative = insertelement <2 x half> <half poison, half -0.0>, half %x, i64 0
  %positive = insertelement <2 x half> <half poison, half 0.0>, half %x, i64 0
  %first = insertvalue [2 x <2 x half>] poison, <2 x half> %negative, 0
  %both = insertvalue [2 x <2 x half>] %first, <2 x half> %positive, 1
  ret [2 x <2 x half>] %both
}

; CHECK-LABEL: @shifted_product(
; CHECK: softwqm.i32(i32 %a)
; CODE-LABEL: shifted_product:
; CODE-NOT: v_dot4
define i32 @shifted_product(i32 %w, i32 %x, i32 %y, i32 %z) {
  %a = and i32 %w, 255
  %b = and i32 %x, 255
  %c = and i32 %y, 255
  %d = and i32 %z, 255
  %p = mul i32 %a, %b
  %q = mul i32 %c, %d
  %s = lshr i32 %p, 3
  %r = add i32 %q, %s
  ret i32 %r
}

; CHECK-LABEL: @true_dot_product(
; CODE-LABEL: true_dot_product:
; CODE: v_dot4
define i32 @true_dot_product(i32 %w, i32 %x, i32 %y, i32 %z, i32 %sum) {
  %a = and i32 %w, 255
  %b = and i32 %x, 255
  %c = and i32 %y, 255
  %d = and i32 %z, 255
  %p = mul i32 %a, %b
  %q = mul i32 %c, %d
  %s = add i32 %p, %sum
  %r = add i32 %q, %s
  ret i32 %r
}

; CHECK-LABEL: @mask_of_24_bits(
; CHECK: softwqm.i64(i64 %a)
; CODE-LABEL: mask_of_24_bits:
; CODE: 0xffffff
define i64 @mask_of_24_bits(i64 %x, i64 %sum) {
  %a = and i64 %x, 16777215
  %p = mul i64 %a, 1000
  %fewer = and i64 %x, 8388607
  %q = mul i64 %fewer, 1001
  %s = add i64 %p, %sum
  %r = xor i64 %s, %q
  ret i64 %r
}

; CHECK-LABEL: @sign_fill(
; CHECK: softwqm.i32
; CHECK: softwqm.i32(i32 %fill)
define i32 @sign_fill(i16 %x, i32 %y) {
  %byte = ashr i16 %x, 8
  %wide = zext i16 %byte to i32
  %high = ashr i32 %y, 16
  %fill = and i32 %high, 16711680
  %low = and i32 %y, 255
  %packed = or i32 %fill, %low
  %odd = ashr i32 %y, 15
  %other = or i32 %odd, %low
  %s = add i32 %wide, %packed
  %r = xor i32 %s, %other
  ret i32 %r
}

; CHECK-LABEL: @masked_index(
; CHECK: softwqm.i32(i32 %id)
; CODE-LABEL: masked_index:
; CODE-NOT: v_readfirstlane
define amdgpu_kernel void @masked_index(ptr addrspace(1) %in, ptr addrspace(1) %out) !reqd_work_group_size !{i32 256, i32 1, i32 1} {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %mask = shl i32 %id, 6
  %index = and i32 %id, %mask
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %index
  %value = load i32, ptr addrspace(1) %from
  %wave = and i32 %id, 192
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %wave
  store i32 %value, ptr addrspace(1) %to
  ret void
}

; CHECK-LABEL: @shared_comparison(
; CHECK: softwqm.i64(i64 %m)
define amdgpu_kernel void @shared_comparison(i64 %m, i64 %n, i32 %small, ptr addrspace(1) %out) {
  %less = icmp slt i64 %m, %n
  %choice = select i1 %less, i64 7, i64 %n
  br i1 %less, label %next, label %done
next:
  %scalar = icmp slt i32 %small, 9
  %other = select i1 %scalar, i64 %choice, i64 3
  store i64 %other, ptr addrspace(1) %out
  br i1 %scalar, label %next, label %done
done:
  ret void
}
