; At most 16x8x1 groups run, and the block count load already has the tighter range [1, 4).
; LLVM 22: gives the work-group ids no range, keeps id z as an input, and widens the range to [1, 17).
; Right: id x is in [0, 16), id z folds to 0 and is no longer an input, and [1, 4) stays.
;
; RUN: %facts %s | %check_summary %s --match-full-lines
; CHECK: kernel: needs(implicitarg-ptr) agprs=0 groups=16,8,1 uniform
; RUN: %facts %s | FileCheck %s --check-prefix=IR
; IR: call range(i32 0, 16) i32 @llvm.amdgcn.workgroup.id.x()
; IR: store volatile i32 0,
; IR: %count = load i32, {{.*}} !range ![[R:[0-9]+]]
; IR: ![[R]] = !{i32 1, i32 4}

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel(ptr addrspace(1) %out) #0 "amdgpu-max-num-workgroups"="16,8,1" "uniform-work-group-size"="true" {
  %x = call i32 @llvm.amdgcn.workgroup.id.x()
  store volatile i32 %x, ptr addrspace(1) %out
  %z = call i32 @llvm.amdgcn.workgroup.id.z()
  store volatile i32 %z, ptr addrspace(1) %out
  %args = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %count.ptr = getelementptr inbounds i8, ptr addrspace(4) %args, i64 0
  %count = load i32, ptr addrspace(4) %count.ptr, !range !1
  store volatile i32 %count, ptr addrspace(1) %out
  ret void
}

declare ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
declare i32 @llvm.amdgcn.workgroup.id.x()
declare i32 @llvm.amdgcn.workgroup.id.z()

attributes #0 = { "target-cpu"="gfx90a" }

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!1 = !{i32 1, i32 4}
