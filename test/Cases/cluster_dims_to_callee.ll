; A helper that reads the work-group id is called only from a kernel with 2 x 1 x 1 clusters.
; Right: the helper inherits "amdgpu-cluster-dims"="2,1,1" and computes the id without a run-time cluster check.
;
; REQUIRES: clusters
; RUN: %facts %s | %check_summary %s --match-full-lines
; CHECK: group: needs(workgroup-id-x) clusters=2,1,1
; RUN: llc < %s | grep s_getreg
; RUN: %facts %s | llc | not grep s_getreg

target triple = "amdgcn-amd-amdhsa"

define internal i32 @group() #1 {
  %id = call i32 @llvm.amdgcn.workgroup.id.x()
  ret i32 %id
}
define amdgpu_kernel void @paired(ptr addrspace(1) %out) #0 {
  %id = call i32 @group()
  store i32 %id, ptr addrspace(1) %out
  ret void
}
attributes #0 = { "target-cpu"="gfx1250" "amdgpu-cluster-dims"="2,1,1" }
attributes #1 = { noinline "target-cpu"="gfx1250" }
