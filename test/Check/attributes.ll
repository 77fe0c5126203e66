; Each kernel named `fine` is a near miss of the one before it.
; RUN: %exits 1 gridfold check %s --mcpu gfx90a --sarif %t.sarif > %t.out
; RUN: FileCheck %s --implicit-check-not="'fine" < %t.out
; RUN: python3 %S/Inputs/check_sarif.py %t.sarif | grep '^error false-attribute '
target triple = "amdgcn-amd-amdhsa"

; CHECK-DAG: error: 'lies' on gfx90a: it has amdgpu-no-workitem-id-y, but its call of 'middle' leads to 'leaf', which calls llvm.amdgcn.workitem.id.y [false-attribute]
; CHECK-DAG: error: 'site' on gfx90a: a call in it has amdgpu-no-workitem-id-y, but its call of 'leaf'
define internal i32 @leaf() {
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  ret i32 %y
}
define internal void @middle() {
  call i32 @leaf()
  ret void
}
define amdgpu_kernel void @lies() "amdgpu-no-workitem-id-y" {
  call void @middle()
  ret void
}
define amdgpu_kernel void @site() {
  call i32 @leaf() "amdgpu-no-workitem-id-y"
  ret void
}
define amdgpu_kernel void @fine1(ptr %f) "amdgpu-no-workitem-id-x" "amdgpu-no-hostcall-ptr" {
  call i32 @llvm.amdgcn.workitem.id.x()
  call void %f()
  ret void
}

; CHECK-DAG: error: 'junk' {{.*}}amdgpu-max-num-workgroups="4,x,1" is malformed [malformed-bound]
; CHECK-DAG: error: 'inverted' {{.*}}"128,64" is inverted {{.*}} [invalid-bound]
; CHECK-DAG: error: 'conflict' {{.*}}required size of 512 threads lies outside the flat size 1..256 [conflicting-bounds]
define amdgpu_kernel void @junk() "amdgpu-max-num-workgroups"="4,x,1" { ret void }
define amdgpu_kernel void @inverted() "amdgpu-flat-work-group-size"="128,64" { ret void }
define amdgpu_kernel void @conflict() #0 !reqd_work_group_size !{i32 32, i32 16, i32 1} { ret void }
define amdgpu_kernel void @fine2() #0 !reqd_work_group_size !{i32 16, i32 16, i32 1} { ret void }

; CHECK-DAG: error: 'narrow' {{.*}}blocks of 1..256 threads, but may be called with 1..1024 from 'wide' [callee-bound]
define internal void @narrow() #0 { ret void }
define void @fine3() #0 { ret void }
define amdgpu_kernel void @wide() {
  call void @narrow()
  ret void
}
define amdgpu_kernel void @fine4() #0 {
  call void @narrow()
  call void @fine3()
  ret void
}

; CHECK-DAG: error: 'dropped' {{.*}}"2" is dropped: with blocks of up to 1024 threads it must lie within 4..8 [waves-dropped]
; CHECK-DAG: error: 'many' {{.*}}"2,10" is dropped
; CHECK-DAG: warning: 'idle' {{.*}} [waves-no-effect]
define amdgpu_kernel void @dropped() "amdgpu-waves-per-eu"="2" { ret void }
define amdgpu_kernel void @many() #0 "amdgpu-waves-per-eu"="2,10" { ret void }
define amdgpu_kernel void @idle() "amdgpu-waves-per-eu"="4" { ret void }
define amdgpu_kernel void @fine5() #0 "amdgpu-waves-per-eu"="2" { ret void }

; CHECK-DAG: error: 'clusters' {{.*}}gfx90a has no clusters [clusters-unsupported]
; CHECK-DAG: error: 'teams' {{.*}} [openmp-teams]
define amdgpu_kernel void @clusters() "amdgpu-cluster-dims"="2,1,1" { ret void }
define amdgpu_kernel void @fine6() "amdgpu-cluster-dims"="0,0,0" "amdgpu-max-num-workgroups"="4,1,1" { ret void }
define amdgpu_kernel void @teams() "omp_target_num_teams"="4" "amdgpu-max-num-workgroups"="4,1,1" { ret void }

; CHECK-DAG: error: 'lds' {{.*}}65537 bytes of LDS, but gfx90a gives a work-group 65536 [lds-over-limit]
@over = addrspace(3) global [65537 x i8] poison, align 1
@full = addrspace(3) global [65536 x i8] poison, align 1
define amdgpu_kernel void @lds() {
  store volatile i8 0, ptr addrspace(3) @over
  ret void
}
define amdgpu_kernel void @fine7() {
  store volatile i8 0, ptr addrspace(3) @full
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="1,256" }
