; A thread starts at its own index, and steps by a variable or by a constant.
; DEFINE: %{run} = %opt -passes=gridfold-strided-loops -S | FileCheck %s --implicit-check-not=isvectorized
; RUN: cat %s | %{run} --check-prefixes=CHECK,MARKED
; RUN: sed 's/%%i, %%step/%%i, 256/' %s | %{run} --check-prefixes=CHECK,MARKED
; CHECK: br i1 %more, label %loop, label %done
; MARKED: !{!"llvm.loop.isvectorized", i32 1}

; Its iterations touch neighbours, which a wider load can fetch together.
; RUN: sed 's/%%i, %%step/%%i, 1/' %s | %{run}
; All threads make the same iterations.
; RUN: sed 's/workitem/workgroup/' %s | %{run}
; It is an original.
; RUN: sed 's/k.gridfold.1/k/' %s | %{run}
; The user has asked for vectors.
; RUN: sed 's/!{!0}/!{!0, !1}/' %s | %{run}
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k.gridfold.1(ptr addrspace(1) %p, i32 %n, i32 range(i32 64, 65536) %step) {
entry:
  %x = call range(i32 0, 256) i32 @llvm.amdgcn.workitem.id.x()
  %any = icmp slt i32 %x, %n
  br i1 %any, label %loop, label %done
loop:
  %i = phi i32 [ %x, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %i
  store i32 %i, ptr addrspace(1) %at
  %next = add nsw i32 %i, %step
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

!0 = distinct !{!0}
!1 = !{!"llvm.loop.vectorize.width", i32 2}
