; RUN: %facts -mcpu=gfx90a %s | FileCheck %s
; RUN: sed s/gfx1250/%latest_cpu/ %s | gridfold opt -O3 --mcpu gfx90a - -o - | llc -o - | grep s_endpgm
target triple = "amdgcn-amd-amdhsa"

define internal ptr addrspace(4) @sizes() {
  %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %p = getelementptr [2 x i16], ptr addrspace(4) %h, i64 3
  ret ptr addrspace(4) %p
}

; CHECK-LABEL: @reads_parameter(
; CHECK-NEXT: store volatile i16 2,
define internal void @reads_parameter(ptr addrspace(4) %p, ptr %out) {
  %v = load i16, ptr addrspace(4) %p
  store volatile i16 %v, ptr %out
  ret void
}

; The pointer may also be the caller's own.
; CHECK-LABEL: @reads_either(
; CHECK-NEXT: %v = load i16, ptr addrspace(4) %p, align 2{{$}}
define internal i16 @reads_either(ptr addrspace(4) %p) {
  %v = load i16, ptr addrspace(4) %p
  ret i16 %v
}

; CHECK-LABEL: @any_type(
; CHECK: store volatile half 0xH0140,
; CHECK-NEXT: store volatile <3 x i16> <i16 320, i16 2, i16 1>,
; CHECK-NEXT: store volatile { i16, i16 } { i16 320, i16 2 },
; CHECK-NEXT: store volatile i64 4295098688,
; CHECK-NEXT: store volatile i8 1,
define amdgpu_kernel void @any_type(ptr %out, ptr addrspace(4) %own) #0 !reqd_work_group_size !0 {
  %p = call ptr addrspace(4) @sizes()
  %half = load half, ptr addrspace(4) %p
  store volatile half %half, ptr %out
  %vector = load <3 x i16>, ptr addrspace(4) %p, align 2
  store volatile <3 x i16> %vector, ptr %out
  %pair = load { i16, i16 }, ptr addrspace(4) %p
  store volatile { i16, i16 } %pair, ptr %out
  %flat = addrspacecast ptr addrspace(4) %p to ptr
  %with_remainder = load i64, ptr %flat, align 4
  store volatile i64 %with_remainder, ptr %out
  %high = getelementptr i8, ptr addrspace(4) %p, i64 1
  %byte = load i8, ptr addrspace(4) %high
  store volatile i8 %byte, ptr %out
  %y = getelementptr i8, ptr addrspace(4) %p, i64 2
  call void @reads_parameter(ptr addrspace(4) %y, ptr %out)
  call i16 @reads_either(ptr addrspace(4) %y)
  call i16 @reads_either(ptr addrspace(4) %own)
  ret void
}

; Without uniform groups the remainder beside z is unknown, but z itself is not.
; CHECK-LABEL: @part_of_a_load(
; CHECK: store volatile i16 1,
; CHECK: store volatile i32 %remainder,
define amdgpu_kernel void @part_of_a_load(ptr %out) !reqd_work_group_size !0 {
  %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %p = getelementptr i8, ptr addrspace(4) %h, i64 16
  %both = load i32, ptr addrspace(4) %p
  %z = trunc i32 %both to i16
  store volatile i16 %z, ptr %out
  %remainder = lshr i32 %both, 16
  store volatile i32 %remainder, ptr %out
  ret void
}

; CHECK-LABEL: @must_stay(
; CHECK: %volatile = load volatile i16, ptr addrspace(4) %p, align 2{{$}}
; CHECK: %reserved = load i16, ptr addrspace(4) %r, align 2{{$}}
; CHECK: %x_or_y = load i16, ptr addrspace(4) %q, align 2, !range [[X_OR_Y:![0-9]+]]
define amdgpu_kernel void @must_stay(ptr %out, i1 %c) #0 !reqd_work_group_size !0 {
  %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %p = getelementptr i8, ptr addrspace(4) %h, i64 12
  %volatile = load volatile i16, ptr addrspace(4) %p
  store volatile i16 %volatile, ptr %out
  %r = getelementptr i8, ptr addrspace(4) %h, i64 24
  %reserved = load i16, ptr addrspace(4) %r
  store volatile i16 %reserved, ptr %out
  %o = select i1 %c, i64 12, i64 14
  %q = getelementptr i8, ptr addrspace(4) %h, i64 %o
  %x_or_y = load i16, ptr addrspace(4) %q
  store volatile i16 %x_or_y, ptr %out
  ret void
}

; CHECK-LABEL: @ranges(
; CHECK: %gap = load i16, {{.*}} !range [[GAP:![0-9]+]]
; CHECK: %grid = load i32, {{.*}} !range [[GRID:![0-9]+]]
; CHECK: store volatile i32 1,
; CHECK: %unbounded = load i32, ptr addrspace(4) %h, align 4{{$}}
define amdgpu_kernel void @ranges(ptr %out) #0 "amdgpu-flat-work-group-size"="1,256" "amdgpu-max-num-workgroups"="4294967295,8,1" {
  %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %d = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %p = getelementptr i8, ptr addrspace(4) %h, i64 12
  %gap = load i16, ptr addrspace(4) %p, !range !{i16 4, i16 8, i16 64, i16 512, i16 600, i16 700}
  store volatile i16 %gap, ptr %out
  %g = getelementptr i8, ptr addrspace(4) %d, i64 16
  %grid = load i32, ptr addrspace(4) %g
  store volatile i32 %grid, ptr %out
  %z = getelementptr i8, ptr addrspace(4) %h, i64 8
  %one = load i32, ptr addrspace(4) %z
  store volatile i32 %one, ptr %out
  %unbounded = load i32, ptr addrspace(4) %h
  store volatile i32 %unbounded, ptr %out
  ret void
}

; With clusters, these bytes of the packet are not the grid size.
; CHECK-LABEL: @clustered(
; CHECK: %grid = load i32, ptr addrspace(4) %g, align 4{{$}}
define amdgpu_kernel void @clustered(ptr %out) #0 "target-cpu"="gfx1250" "amdgpu-max-num-workgroups"="1,1,1" !reqd_work_group_size !0 {
  %d = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %g = getelementptr i8, ptr addrspace(4) %d, i64 12
  %grid = load i32, ptr addrspace(4) %g
  store volatile i32 %grid, ptr %out
  ret void
}

; The packet stays in use, so moving the size would only add the hidden arguments.
; CHECK-LABEL: @packet_is_passed_on(
; CHECK-NOT: implicitarg
; CHECK: ret void
define amdgpu_kernel void @packet_is_passed_on(ptr %out) {
  %d = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %p = getelementptr i8, ptr addrspace(4) %d, i64 4
  %size = load i16, ptr addrspace(4) %p
  store volatile i16 %size, ptr %out
  store ptr addrspace(4) %d, ptr %out
  ret void
}

; CHECK-DAG: [[X_OR_Y]] = !{i16 2, i16 321}
; CHECK-DAG: [[GAP]] = !{i16 4, i16 8, i16 64, i16 257}
; CHECK-DAG: [[GRID]] = !{i32 1, i32 2049}
attributes #0 = { "uniform-work-group-size"="true" }
!0 = !{i32 320, i32 2, i32 1}
