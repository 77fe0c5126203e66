; Three divisions resemble grid_size_x / group_size_x but are not: the dividend is at byte 24 (an i16 GEP with
; index 12), is only the low half of the field, or spans two fields.
; LLVM 22: lowering replaces all three with the hidden block count (miscompile).
; Right: all three divisions stay.
;
; RUN: %facts %s | FileCheck %s
; CHECK: udiv i32 %other, %size
; CHECK: udiv
; CHECK: udiv i64 %xy, %size
; RUN: gridfold opt -O3 -S %s -o - | grep udiv | count 3

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @scaled_index(ptr addrspace(1) %out) #0 {
  %args = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %size16.ptr = getelementptr inbounds i8, ptr addrspace(4) %args, i64 12
  %size16 = load i16, ptr addrspace(4) %size16.ptr
  %size = zext i16 %size16 to i32
  %other.ptr = getelementptr inbounds i16, ptr addrspace(4) %packet, i64 12
  %other = load i32, ptr addrspace(4) %other.ptr
  %q = udiv i32 %other, %size
  store volatile i32 %q, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @low_half(ptr addrspace(1) %out) #0 {
  %args = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %size16.ptr = getelementptr inbounds i8, ptr addrspace(4) %args, i64 12
  %size16 = load i16, ptr addrspace(4) %size16.ptr
  %size = zext i16 %size16 to i32
  %low.ptr = getelementptr inbounds i8, ptr addrspace(4) %packet, i64 12
  %low = load i16, ptr addrspace(4) %low.ptr
  %wide = zext i16 %low to i32
  %q = udiv i32 %wide, %size
  store volatile i32 %q, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @two_fields(ptr addrspace(1) %out) #0 {
  %args = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %size16.ptr = getelementptr inbounds i8, ptr addrspace(4) %args, i64 12
  %size16 = load i16, ptr addrspace(4) %size16.ptr
  %size = zext i16 %size16 to i64
  %xy.ptr = getelementptr inbounds i8, ptr addrspace(4) %packet, i64 12
  %xy = load i64, ptr addrspace(4) %xy.ptr, align 4
  %q = udiv i64 %xy, %size
  store volatile i64 %q, ptr addrspace(1) %out
  ret void
}

declare ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
declare ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()

attributes #0 = { "target-cpu"="gfx90a" }

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
