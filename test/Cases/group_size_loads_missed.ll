; The required size 64x2x1 is read twice, in one merged load, through two GEPs, and from the dispatch packet.
; LLVM 22: folds one of the two loads in @twice and nothing else.
; Right: every load folds (the merged one to 131136), so no kernel needs either pointer.
;
; RUN: %facts %s | %check_summary %s --match-full-lines
; CHECK: twice: needs() agprs=0 flat=128,128 shape=64x2x1 uniform
; CHECK: merged: needs() agprs=0 flat=128,128 shape=64x2x1 uniform
; CHECK: two_geps: needs() agprs=0 flat=128,128 shape=64x2x1 uniform
; CHECK: from_packet: needs() agprs=0 flat=128,128 shape=64x2x1 uniform
; RUN: %facts %s | FileCheck %s --check-prefix=IR
; IR-COUNT-2: store volatile i16 64
; IR: store volatile i32 131136
; IR-COUNT-2: store volatile i16 64

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @twice(ptr addrspace(1) %out) #0 "uniform-work-group-size"="true" !reqd_work_group_size !1 {
  %args = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %a.ptr = getelementptr inbounds i8, ptr addrspace(4) %args, i64 12
  %a = load i16, ptr addrspace(4) %a.ptr
  store volatile i16 %a, ptr addrspace(1) %out
  %b.ptr = getelementptr inbounds i8, ptr addrspace(4) %args, i64 12
  %b = load i16, ptr addrspace(4) %b.ptr
  store volatile i16 %b, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @merged(ptr addrspace(1) %out) #0 "uniform-work-group-size"="true" !reqd_work_group_size !1 {
  %args = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %xy.ptr = getelementptr inbounds i8, ptr addrspace(4) %args, i64 12
  %xy = load i32, ptr addrspace(4) %xy.ptr
  store volatile i32 %xy, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @two_geps(ptr addrspace(1) %out) #0 "uniform-work-group-size"="true" !reqd_work_group_size !1 {
  %args = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %base = getelementptr inbounds i8, ptr addrspace(4) %args, i64 8
  %size.ptr = getelementptr inbounds i8, ptr addrspace(4) %base, i64 4
  %size = load i16, ptr addrspace(4) %size.ptr
  store volatile i16 %size, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @from_packet(ptr addrspace(1) %out) #0 "uniform-work-group-size"="true" !reqd_work_group_size !1 {
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %size.ptr = getelementptr inbounds i8, ptr addrspace(4) %packet, i64 4
  %size = load i16, ptr addrspace(4) %size.ptr
  store volatile i16 %size, ptr addrspace(1) %out
  ret void
}

declare ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
declare ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()

attributes #0 = { "target-cpu"="gfx90a" }

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!1 = !{i32 64, i32 2, i32 1}
