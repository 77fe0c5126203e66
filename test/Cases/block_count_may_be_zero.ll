; The hidden block count omits a partial last group, so it is 0 when a non-uniform grid is under one group.
; LLVM 22: lowering gives the load !range [1, 17), and instcombine then folds %none to false (miscompile).
; Right: the range is [0, 17) and the comparison stays. Only a uniform launch may exclude 0.
;
; RUN: %facts %s | FileCheck %s
; CHECK: %count = load i32, {{.*}} !range ![[R:[0-9]+]]
; CHECK-NEXT: icmp eq i32 %count, 0
; CHECK: ![[R]] = !{i32 0, i32 17}
; RUN: gridfold opt -O3 -S %s -o - | FileCheck %s --check-prefix=O3
; O3: icmp eq i32

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel(ptr addrspace(1) %out) #0 "amdgpu-max-num-workgroups"="16,1,1" "uniform-work-group-size"="false" {
  %args = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %count.ptr = getelementptr inbounds i8, ptr addrspace(4) %args, i64 0
  %count = load i32, ptr addrspace(4) %count.ptr
  %none = icmp eq i32 %count, 0
  store volatile i1 %none, ptr addrspace(1) %out
  ret void
}

declare ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()

attributes #0 = { "target-cpu"="gfx90a" }

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
