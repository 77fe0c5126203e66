; A fold may add a read of the hidden arguments only where every caller can be made to provide
; them, and must then take back each promise on the way, even when it runs alone.
; RUN: %opt -mcpu=gfx90a -passes=gridfold-fold -S %s | FileCheck %s --implicit-check-not=amdgpu-no-implicitarg-ptr
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: @known_callers(
; CHECK: call {{.*}} @llvm.amdgcn.implicitarg.ptr()
define internal i16 @known_callers() "amdgpu-no-implicitarg-ptr" {
  %d = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %p = getelementptr i8, ptr addrspace(4) %d, i64 6
  %size = load i16, ptr addrspace(4) %p
  ret i16 %size
}

; CHECK-LABEL: @unknown_callers(
; CHECK-NEXT: @llvm.amdgcn.dispatch.ptr()
define i16 @unknown_callers() {
  %d = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %p = getelementptr i8, ptr addrspace(4) %d, i64 6
  %size = load i16, ptr addrspace(4) %p
  ret i16 %size
}

define amdgpu_kernel void @kernel() "amdgpu-no-implicitarg-ptr" {
  call i16 @known_callers() "amdgpu-no-implicitarg-ptr"
  ret void
}
