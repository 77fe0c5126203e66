; Uniform kernels compute the group count with a divisor that has a second use, with a divisor from the
; dispatch packet, and by a rounding-up division that cannot wrap.
; LLVM 22: leaves all three divisions.
; Right: each becomes a load of the hidden block count, so no kernel needs the dispatch packet.
;
; RUN: %facts %s | %check_summary %s --match-full-lines
; CHECK: second_use: needs(implicitarg-ptr) agprs=0 uniform
; CHECK: packet_divisor: needs(implicitarg-ptr) agprs=0 uniform
; CHECK: round_up: needs(implicitarg-ptr) agprs=0 uniform
; RUN: %facts %s | not grep udiv

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @second_use(ptr addrspace(1) %out) #0 "uniform-work-group-size"="true" {
  %args = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %size16.ptr = getelementptr inbounds i8, ptr addrspace(4) %args, i64 12
  %size16 = load i16, ptr addrspace(4) %size16.ptr
  %size = zext i16 %size16 to i32
  %grid.ptr = getelementptr inbounds i8, ptr addrspace(4) %packet, i64 12
  %grid = load i32, ptr addrspace(4) %grid.ptr
  %q = udiv i32 %grid, %size
  store volatile i32 %q, ptr addrspace(1) %out
  store volatile i32 %size, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @packet_divisor(ptr addrspace(1) %out) #0 "uniform-work-group-size"="true" {
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %size16.ptr = getelementptr inbounds i8, ptr addrspace(4) %packet, i64 4
  %size16 = load i16, ptr addrspace(4) %size16.ptr
  %size = zext i16 %size16 to i32
  %grid.ptr = getelementptr inbounds i8, ptr addrspace(4) %packet, i64 12
  %grid = load i32, ptr addrspace(4) %grid.ptr
  %q = udiv i32 %grid, %size
  store volatile i32 %q, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @round_up(ptr addrspace(1) %out) #0 "uniform-work-group-size"="true" {
  %args = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %size16.ptr = getelementptr inbounds i8, ptr addrspace(4) %args, i64 12
  %size16 = load i16, ptr addrspace(4) %size16.ptr
  %size = zext i16 %size16 to i32
  %grid.ptr = getelementptr inbounds i8, ptr addrspace(4) %packet, i64 12
  %grid = load i32, ptr addrspace(4) %grid.ptr
  %pad = add nsw i32 %size, -1
  %sum = add nuw i32 %grid, %pad
  %q = udiv i32 %sum, %size
  store volatile i32 %q, ptr addrspace(1) %out
  ret void
}

declare ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
declare ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()

attributes #0 = { "target-cpu"="gfx90a" }

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
