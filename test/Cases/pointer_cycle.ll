; Flat pointers circle through a phi, a stack slot and a recursive call.
; Right: inference ends promptly without a crash, and the kernel gets no-hostcall-ptr.
;
; RUN: %facts %s | %check_summary %s --match-full-lines
; CHECK: hop: needs() agprs=0
; CHECK: walk: needs() agprs=0

target triple = "amdgcn-amd-amdhsa"

define internal ptr @hop(ptr %p, i32 %n) #0 {
entry:
  %slot = alloca ptr, addrspace(5)
  store ptr %p, ptr addrspace(5) %slot
  br label %loop
loop:
  %cur = phi ptr [ %p, %entry ], [ %next, %again ]
  %v = load i32, ptr %cur
  %end = icmp eq i32 %v, %n
  br i1 %end, label %done, label %again
again:
  %saved = load ptr, ptr addrspace(5) %slot
  %step = getelementptr i32, ptr %saved, i32 1
  %next = call ptr @hop(ptr %step, i32 %v)
  store ptr %next, ptr addrspace(5) %slot
  br label %loop
done:
  ret ptr %cur
}
define amdgpu_kernel void @walk(ptr addrspace(1) %g, i32 %n) #0 {
  %p = addrspacecast ptr addrspace(1) %g to ptr
  %r = call ptr @hop(ptr %p, i32 %n)
  store i32 0, ptr %r
  ret void
}
attributes #0 = { "target-cpu"="gfx90a" }
