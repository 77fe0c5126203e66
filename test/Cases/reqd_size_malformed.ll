; An operand of !reqd_work_group_size is a string. The verifier accepts it.
; LLVM 22: lowering crashes with a segmentation fault.
; Right: a diagnostic that names the function, or the metadata is ignored. No crash and no fold.
;
; RUN: %facts %s 2>&1 | FileCheck %s
; RUN: gridfold opt -O3 -S %s -o - 2>&1 | FileCheck %s
; CHECK: warning: {{.*}}ignoring malformed 'reqd_work_group_size' on function 'kernel'
; CHECK: store volatile i16 %size

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel(ptr addrspace(1) %out) #0 !reqd_work_group_size !1 {
  %args = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %size.ptr = getelementptr inbounds i8, ptr addrspace(4) %args, i64 12
  %size = load i16, ptr addrspace(4) %size.ptr
  store volatile i16 %size, ptr addrspace(1) %out
  ret void
}

declare ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()

attributes #0 = { "target-cpu"="gfx90a" }

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!1 = !{!"64", i32 1, i32 1}
