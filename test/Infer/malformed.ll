; Nothing here may crash or yield a fact.
; RUN: %facts -mcpu=%latest_cpu %s 2>%t.err | %check_summary %s --match-full-lines
; RUN: FileCheck %s --check-prefix=WARN < %t.err
; RUN: %opt -passes=gridfold-fold,gridfold-annotate -mcpu=%latest_cpu -S %s | %check_summary %s --match-full-lines
; RUN: gridfold opt -O3 --mcpu %latest_cpu %s -o - | llc -o /dev/null
target triple = "amdgcn-amd-amdhsa"

; CHECK: a: needs()
define internal void @a() { ret void }
; CHECK: b: needs()
define internal void @b() { ret void }
; CHECK: c: needs()
define internal void @c() { ret void }
; CHECK: d: needs()
define internal void @d() { ret void }
; CHECK: e: needs()
define internal void @e() { ret void }

; WARN: ignoring malformed 'amdgpu-flat-work-group-size' on function 'junk'
define amdgpu_kernel void @junk() "amdgpu-flat-work-group-size"="1,64x" "amdgpu-waves-per-eu"="" "amdgpu-max-num-workgroups"="-1,2,2" "amdgpu-cluster-dims"="two" "uniform-work-group-size"="yes" !reqd_work_group_size !{i32 64, null, i32 1} {
  call void @a()
  ret void
}
define amdgpu_kernel void @counts() "amdgpu-flat-work-group-size"="64" "amdgpu-waves-per-eu"="1,2,3" "amdgpu-max-num-workgroups"="2,2" "amdgpu-cluster-dims"="2,1,1,1" "uniform-work-group-size" !reqd_work_group_size !{i32 64, i32 1} {
  call void @b()
  ret void
}
define amdgpu_kernel void @ranges() "amdgpu-flat-work-group-size"="65,64" "amdgpu-waves-per-eu"="8,2" "amdgpu-max-num-workgroups"="0,0,0" "amdgpu-cluster-dims"="0,1,1" !reqd_work_group_size !{i32 0, i32 1, i32 1} {
  call void @c()
  ret void
}
define amdgpu_kernel void @huge() "amdgpu-flat-work-group-size"="64,2048" "amdgpu-waves-per-eu"="2,99" "amdgpu-max-num-workgroups"="4294967297,1,1" !reqd_work_group_size !{i128 18446744073709551680, i32 1, i32 1} {
  call void @d()
  ret void
}
define amdgpu_kernel void @conflict() "amdgpu-flat-work-group-size"="1,64" !reqd_work_group_size !{i32 128, i32 1, i32 1} {
  call void @e()
  ret void
}
