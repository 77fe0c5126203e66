; The only caller of @reads_size has a required size of 64x2x1 and no flat-size attribute.
; LLVM 22: passes nothing about the size to the callee, whose load of group_size_x stays.
; Right: the callee has flat size 128,128 and the load folds to 64, so no hidden argument is needed.
;
; RUN: %facts %s | %check_summary %s --match-full-lines
; CHECK: reads_size: needs() agprs=0 flat=128,128 shape=64x2x1 uniform
; CHECK: kernel: needs() agprs=0 flat=128,128 shape=64x2x1 uniform
; RUN: %facts %s | FileCheck %s --check-prefix=IR
; IR: store volatile i16 64

target triple = "amdgcn-amd-amdhsa"

define internal void @reads_size(ptr addrspace(1) %out) #0 {
  %args = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %size.ptr = getelementptr inbounds i8, ptr addrspace(4) %args, i64 12
  %size = load i16, ptr addrspace(4) %size.ptr
  store volatile i16 %size, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @kernel(ptr addrspace(1) %out) #0 "uniform-work-group-size"="true" !reqd_work_group_size !1 {
  call void @reads_size(ptr addrspace(1) %out)
  ret void
}

declare ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()

attributes #0 = { "target-cpu"="gfx90a" }

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!1 = !{i32 64, i32 2, i32 1}
