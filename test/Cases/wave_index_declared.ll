; With 256 x 1 x 1 threads id.x / 64 is the same across a wave; with 64 x 4 x 1 so is id.y.
; Right: both kernels fetch the table entry with a scalar load.
;
; Without a bound on the grid, gridfold leaves this to LLVM, and must not get in its way.
; RUN: diff <(llc < %s | grep -o '[a-z]*_load') <(%facts %s | llc | grep -o '[a-z]*_load')
; RUN: sed 's/^attributes #0 = {/& "amdgpu-max-num-workgroups"="99,1,1"/' %s | %facts | llc | FileCheck %s
; CHECK: by_shift:
; CHECK-NOT: global_load
; CHECK: s_load_dword s
; CHECK: by_row:
; CHECK-NOT: global_load
; CHECK: s_load_dword s

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @by_shift(ptr addrspace(4) %table, ptr addrspace(1) %out) #0 !reqd_work_group_size !0 {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %wave = lshr i32 %x, 6
  %from = getelementptr float, ptr addrspace(4) %table, i32 %wave
  %v = load float, ptr addrspace(4) %from
  %to = getelementptr float, ptr addrspace(1) %out, i32 %x
  store float %v, ptr addrspace(1) %to
  ret void
}
define amdgpu_kernel void @by_row(ptr addrspace(4) %table, ptr addrspace(1) %out) #0 !reqd_work_group_size !1 {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %from = getelementptr float, ptr addrspace(4) %table, i32 %y
  %v = load float, ptr addrspace(4) %from
  %to = getelementptr float, ptr addrspace(1) %out, i32 %x
  store float %v, ptr addrspace(1) %to
  ret void
}
attributes #0 = { "target-cpu"="gfx90a" "amdgpu-flat-work-group-size"="256,256" "uniform-work-group-size"="true" }
!0 = !{i32 256, i32 1, i32 1}
!1 = !{i32 64, i32 4, i32 1}
