; How bounds merge over callers, and meet what a callee declares.
; RUN: %facts -mcpu=%latest_cpu %s | %check_summary %s --match-full-lines
; RUN: %facts -mcpu=gfx1030 %s | %check_summary %s --check-prefix=NO-CLUSTERS
target triple = "amdgcn-amd-amdhsa"

; CHECK: of_a: needs() flat=64,64 waves=4,16 groups=16,1,1 clusters=2,1,1 shape=8x8x1 uniform
; NO-CLUSTERS: of_a: {{.*}} groups=16,1,1 shape
define internal void @of_a() { ret void }
; CHECK: of_ab: needs() flat=64,256 waves=4,16 groups=16,8,1 clusters=1024,1024,1024 uniform
define internal void @of_ab() { ret void }
; CHECK: of_ac: needs() flat=1,128
define internal void @of_ac() "uniform-work-group-size"="true" { ret void }
; CHECK: of_c: needs() flat=1,128 clusters=0,0,0
define internal void @of_c() { ret void }

; CHECK: declares: needs() flat=128,256 waves=2,4 groups=2,8,1 clusters=4,1,1 uniform
define internal void @declares() "amdgpu-flat-work-group-size"="1,512" "amdgpu-max-num-workgroups"="2,99,99" "amdgpu-waves-per-eu"="1,4" {
  ret void
}
; CHECK: below_public: needs() flat=1,32
define internal void @below_public() { ret void }
define void @public() "amdgpu-flat-work-group-size"="1,32" "uniform-work-group-size"="true" {
  call void @below_public()
  ret void
}
; CHECK: contradicts: needs() flat=1,32
define internal void @contradicts() "amdgpu-flat-work-group-size"="1,32" { ret void }

; CHECK: a: needs() flat=64,64 {{.*}}
define amdgpu_kernel void @a() "amdgpu-waves-per-eu"="4" "amdgpu-max-num-workgroups"="0x10, 1, 01" "amdgpu-cluster-dims"="2,1,1" "uniform-work-group-size"="true" !reqd_work_group_size !{i32 8, i32 8, i32 1} {
  call void @of_a()
  call void @of_ab()
  call void @of_ac()
  call void @contradicts()
  ret void
}
define amdgpu_kernel void @b() "amdgpu-flat-work-group-size"="128,256" "amdgpu-waves-per-eu"="2,8" "amdgpu-max-num-workgroups"="4,8,1" "amdgpu-cluster-dims"="4,1,1" "uniform-work-group-size"="true" {
  call void @of_ab()
  call void @declares()
  ret void
}
define amdgpu_kernel void @c() "amdgpu-flat-work-group-size"="1,128" "amdgpu-cluster-dims"="0,0,0" {
  call void @of_ac()
  call void @of_c()
  ret void
}
