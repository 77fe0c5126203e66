; RUN: opt -O2 -S %s -o %t.stock
; RUN: %opt -O2 -S %s -o - | diff %t.stock -
; RUN: opt -S %s -o %t.same
; RUN: %facts %s | diff %t.same -
target triple = "x86_64-unknown-linux-gnu"

define i32 @f() "amdgpu-flat-work-group-size"="junk" !reqd_work_group_size !{i32 1, i32 1, i32 1} {
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  ret i32 %y
}
