; Partial-group clamps go under uniform launches only.
; RUN: python3 %S/Inputs/expand.py < %s > %t.ll
; RUN: sed s/UNIFORM/true/ %t.ll | %facts -mcpu=gfx90a | FileCheck %s --check-prefixes=CHECK,YES
; RUN: sed s/UNIFORM/false/ %t.ll | %facts -mcpu=gfx90a | FileCheck %s --check-prefixes=CHECK,NO
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: @id_against_count(
; YES: store volatile i1 true,
; YES-NEXT: store volatile i1 false,
; NO: store volatile i1 %below,
; NO: store volatile i1 %last,
; CHECK-NEXT: store volatile i1 true,
; CHECK: store volatile i1 %signed,
; CHECK: store volatile i1 %other,
define amdgpu_kernel void @id_against_count(ptr %out) #0 {
  ;; SIZES
  %below = icmp ugt i32 %C, %id
  store volatile i1 %below, ptr %out
  %last = icmp eq i32 %id, %C
  store volatile i1 %last, ptr %out
  %at_most = icmp ule i32 %id, %C
  store volatile i1 %at_most, ptr %out
  %signed = icmp slt i32 %id, %C
  store volatile i1 %signed, ptr %out
  %y = call i32 @llvm.amdgcn.workgroup.id.y()
  %other = icmp ult i32 %y, %C
  store volatile i1 %other, ptr %out
  ret void
}

; CHECK-LABEL: @rest_of_grid(
; YES-COUNT-2: store volatile i32 %S,
; NO: store volatile i32 %min,
; NO: store volatile i32 %chosen,
; CHECK: store volatile i32 %signed,
; CHECK: store volatile i32 %other,
; CHECK: store volatile i1 %more,
define amdgpu_kernel void @rest_of_grid(ptr %out) #0 {
  ;; SIZES
  %start = mul i32 %S, %id
  %rest = sub i32 %G, %start
  %min = call i32 @llvm.umin.i32(i32 %S, i32 %rest)
  store volatile i32 %min, ptr %out
  %more = icmp ugt i32 %rest, %S
  %chosen = select i1 %more, i32 %S, i32 %rest
  store volatile i32 %chosen, ptr %out
  %signed = call i32 @llvm.smin.i32(i32 %S, i32 %rest)
  store volatile i32 %signed, ptr %out
  %other = call i32 @llvm.umin.i32(i32 %Sy, i32 %rest)
  store volatile i32 %other, ptr %out
  store volatile i1 %more, ptr %out
  ret void
}

; The device library's local size: one load, of the size or of the remainder.
; CHECK-LABEL: @local_size(
; YES: store i16 64,
; NO: store i16 %size,
define amdgpu_kernel void @local_size(ptr %out) #0 !reqd_work_group_size !{i32 64, i32 1, i32 1} {
  ;; SIZES
  %whole = icmp ult i32 %id, %C
  %offset = select i1 %whole, i64 12, i64 18
  %p = getelementptr i8, ptr addrspace(4) %hidden, i64 %offset
  %size = load i16, ptr addrspace(4) %p
  store i16 %size, ptr %out
  ret void
}

attributes #0 = { "uniform-work-group-size"="UNIFORM" }
