; RUN: split-file %s %t
; RUN: %facts %t/kernel.ll | FileCheck %s --check-prefixes=CHECK,NO-TEST,NO-LOOP
; An edit must change the kernel, or the case would only repeat the first.
; RUN: with() { sed "$1" %t/kernel.ll > %t/edited.ll && %exits 1 cmp -s %t/kernel.ll %t/edited.ll && %facts %t/edited.ll | FileCheck %s --check-prefixes=CHECK,$2; }
; RUN: with s/equals/covers/ TEST,NO-LOOP
; RUN: with 's/slt i32 %%id/sge i32 %%id/' NEVER
; RUN: with 's/slt i32 %%next/sle i32 %%next/' NO-TEST,LOOP
; RUN: with 's/%%i, %%grid/%%i, 256/' NO-TEST,LOOP
; RUN: with 's/label %%loop, label %%end ; latch/label %%end, label %%loop/' NO-TEST,LOOP
; RUN: with s/workitem.id.x/workitem.id.y/ TEST,LOOP
; RUN: with 's/"true"/"false"/' TEST,LOOP
; RUN: with s/4194304/4194305/ TEST,LOOP
; RUN: with 's/%%group, 8/%%group, 9/' TEST,LOOP

; CHECK: define amdgpu_kernel void @k
; TEST: br i1 %within
; NO-TEST-NOT: br i1
; NEVER-NOT: store
; TEST: store volatile
; NO-TEST: store volatile
; LOOP: br i1 %more
; NO-LOOP-NOT: br i1
; CHECK: ret void

;--- kernel.ll
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr %p, i32 "gridfold-grid"="equals" %n) "amdgpu-max-num-workgroups"="4194304,1,1" "uniform-work-group-size"="true" !reqd_work_group_size !{i32 256, i32 2, i32 1} {
entry:
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %start = shl i32 %group, 8
  %id = add i32 %start, %item
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %count = load i32, ptr addrspace(4) %hidden
  %grid = shl i32 %count, 8
  %within = icmp slt i32 %id, %n
  br i1 %within, label %loop, label %end
loop:
  %i = phi i32 [%id, %entry], [%next, %loop]
  store volatile i32 %i, ptr %p
  %next = add i32 %i, %grid
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %end ; latch
end:
  ret void
}
