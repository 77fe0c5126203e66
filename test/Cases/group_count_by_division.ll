; The group count is computed as grid size / group size; work-groups are uniform.
; Right: in both kernels the division becomes a load of hidden_block_count_x.
;
; RUN: %facts %s | %check_summary %s --match-full-lines
; CHECK: mixed: needs(implicitarg-ptr) agprs=0 uniform
; CHECK: packet_only: needs(implicitarg-ptr) agprs=0 uniform
; RUN: %facts %s | FileCheck %s --check-prefix=IR
; IR: [[P:%.*]] = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
; IR-NEXT: [[C:%.*]] = load i32, ptr addrspace(4) [[P]]
; IR-NEXT: store i32 [[C]]
; IR: [[P:%.*]] = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
; IR-NEXT: [[C:%.*]] = load i32, ptr addrspace(4) [[P]]
; IR-NEXT: store i32 [[C]]

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @mixed(ptr addrspace(1) %out) #0 {
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %gridp = getelementptr inbounds i8, ptr addrspace(4) %packet, i64 12
  %sizep = getelementptr inbounds i8, ptr addrspace(4) %hidden, i64 12
  %grid = load i32, ptr addrspace(4) %gridp
  %size16 = load i16, ptr addrspace(4) %sizep
  %size = zext i16 %size16 to i32
  %count = udiv i32 %grid, %size
  store i32 %count, ptr addrspace(1) %out
  ret void
}
define amdgpu_kernel void @packet_only(ptr addrspace(1) %out) #0 {
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %gridp = getelementptr inbounds i8, ptr addrspace(4) %packet, i64 12
  %sizep = getelementptr inbounds i8, ptr addrspace(4) %packet, i64 4
  %grid = load i32, ptr addrspace(4) %gridp
  %size16 = load i16, ptr addrspace(4) %sizep
  %size = zext i16 %size16 to i32
  %count = udiv i32 %grid, %size
  store i32 %count, ptr addrspace(1) %out
  ret void
}
attributes #0 = { "target-cpu"="gfx90a" "uniform-work-group-size"="true" }
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 600}
