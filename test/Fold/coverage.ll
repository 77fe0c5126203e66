; RUN: split-file %s %t
; RUN: fold() { sed "$1" %t/kernel.ll | %facts -pass-remarks=gridfold 2>&1 | { grep -o 'Covered[A-Za-z]*' || true; } | sort -u | xargs; }
; RUN: test "$(fold '')" = 'CoveredBoundsCheck CoveredStrideLoop'
; RUN: test "$(fold s/equals/covers/)" = CoveredStrideLoop
; RUN: test "$(fold 's/slt i32 %%next/sle i32 %%next/')" = CoveredBoundsCheck
; RUN: test "$(fold 's/%%i, %%grid/%%i, 256/')" = CoveredBoundsCheck
; RUN: test "$(fold 's/label %%loop, label %%end ; latch/label %%end, label %%loop/')" = CoveredBoundsCheck
; RUN: test "$(fold s/workitem.id.x/workitem.id.y/)" = ''
; RUN: test "$(fold 's/"true"/"false"/')" = ''
; RUN: test "$(fold s/4194304/4194305/)" = ''
; RUN: test "$(fold 's/%%group, 8/%%group, 9/')" = ''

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
