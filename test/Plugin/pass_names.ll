; Each pass has its own name, so LLVM's options for looking at passes work.
; RUN: %opt -O3 -print-after=gridfold-annotate -disable-output %s 2>&1 | FileCheck %s --check-prefix=PRINT
; PRINT: IR Dump After gridfold-annotate on [module]
; PRINT-NOT: IR Dump
; RUN: %opt -passes=gridfold -time-passes -disable-output %s 2>&1 | FileCheck %s --check-prefix=TIME
; TIME-DAG: gridfold-fold
; TIME-DAG: gridfold-annotate
; RUN: %opt -passes=gridfold -opt-bisect-limit=0 -S %s 2>&1 | FileCheck %s --check-prefix=BISECT
; BISECT: NOT running pass (1) gridfold-fold on
; BISECT: @llvm.amdgcn.workitem.id.y()
; RUN: %opt -O3 -print-pipeline-passes -disable-pipeline-verification -disable-output %s | FileCheck %s --check-prefix=PIPELINE
; PIPELINE: gridfold-validate,{{.*}}gridfold-variants,gridfold-annotate

; The facts are inferred once for as long as nothing changes.
; RUN: %opt -passes='gridfold-fold,gridfold-fold,gridfold-fold,gridfold-annotate' -debug-pass-manager -disable-output %s 2>&1 \
; RUN:   | grep 'Running analysis: .*ModuleFacts' | count 2
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %p) "target-cpu"="gfx90a" !reqd_work_group_size !0 {
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  store i32 %y, ptr addrspace(1) %p
  ret void
}

!0 = !{i32 64, i32 1, i32 1}
