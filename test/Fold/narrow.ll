; RUN: %opt -passes=gridfold-narrow -S %s | FileCheck %s
; RUN: %opt -passes=gridfold-narrow %s | llc -mcpu=gfx90a | FileCheck %s --check-prefix=ASM
target triple = "amdgcn-amd-amdhsa"

; The last byte offset is 2^32 - 4.
; CHECK-LABEL: @fits(
; CHECK: [[OFFSET:%.*]] = shl i32 %i, 2
; CHECK: zext i32 [[OFFSET]] to i64
; ASM-LABEL: fits:
; ASM: global_store_dword v{{[0-9]+}}, v{{[0-9]+}}, s[
define amdgpu_kernel void @fits(ptr addrspace(1) %p, i32 %n) #0 {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %i = add i32 %x, %n
  %ok = icmp ult i32 %i, 1073741824
  br i1 %ok, label %then, label %end
then:
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %i
  store i32 0, ptr addrspace(1) %at
  br label %end
end:
  ret void
}

; One element more; an index that may be negative; a sum that may wrap before it is extended.
; CHECK-LABEL: @misses(
; CHECK-NOT: getelementptr i8
; CHECK: ret void
define amdgpu_kernel void @misses(ptr addrspace(1) %p, i32 %n) #0 {
  %x = call range(i32 0, 256) i32 @llvm.amdgcn.workitem.id.x()
  %i = add i32 %x, %n
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %i
  store i32 0, ptr addrspace(1) %at
  %ok = icmp ult i32 %i, 1073741825
  br i1 %ok, label %over, label %next
over:
  store i32 1, ptr addrspace(1) %at
  br label %next
next:
  %below = icmp slt i32 %i, 100
  br i1 %below, label %signed, label %end
signed:
  store i32 2, ptr addrspace(1) %at
  br label %end
end:
  ret void
}

; CHECK-LABEL: @splits(
; CHECK: sext i32 %n to i64
; CHECK: shl i32 %x, 2
define amdgpu_kernel void @splits(ptr addrspace(1) %p, i32 %n) #0 {
  %x = call range(i32 0, 256) i32 @llvm.amdgcn.workitem.id.x()
  %i = add nsw i32 %x, %n
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %i
  store i32 0, ptr addrspace(1) %at
  ret void
}

; The second loop's step could carry its index past the sign bit.
; CHECK-LABEL: @loops(
; CHECK: shl i32 %i, 2
; CHECK-NOT: shl i32 %j
; CHECK: ret void
define amdgpu_kernel void @loops(ptr addrspace(1) %p, i32 range(i32 0, 268435457) %n, i32 range(i32 0, -2147483648) %far) #0 {
entry:
  %x = call range(i32 0, 256) i32 @llvm.amdgcn.workitem.id.x()
  br label %first
first:
  %i = phi i32 [%x, %entry], [%next, %first]
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %i
  store i32 0, ptr addrspace(1) %at
  %next = add i32 %i, %n
  %more = icmp slt i32 %next, %n
  br i1 %more, label %first, label %second
second:
  %j = phi i32 [%x, %first], [%then, %second]
  %to = getelementptr i32, ptr addrspace(1) %p, i32 %j
  store i32 0, ptr addrspace(1) %to
  %then = add i32 %j, %far
  %again = icmp slt i32 %then, %n
  br i1 %again, label %second, label %end
end:
  ret void
}

; CHECK-LABEL: @arithmetic(
; CHECK: udiv i32 %x,
; CHECK: %over = sdiv i64
; CHECK: icmp slt i32 %x,
; CHECK: %wide = icmp slt i64
; CHECK: @llvm.amdgcn.mul.u24.i32(i32 %x, i32 %w24)
; CHECK: %big = mul i32
define amdgpu_kernel void @arithmetic(i64 range(i64 0, 2147483648) %n, i64 range(i64 0, 2147483649) %m, i32 range(i32 0, 16777216) %w24, i32 range(i32 0, 16777217) %w25) #0 {
  %x = call range(i32 0, 256) i32 @llvm.amdgcn.workitem.id.x()
  %i = zext i32 %x to i64
  %q = sdiv i64 %i, %n
  %over = sdiv i64 %i, %m
  %test = icmp slt i64 %i, %n
  %wide = icmp slt i64 %i, %m
  %small = mul i32 %x, %w24
  %big = mul i32 %x, %w25
  call void (...) @use(i64 %q, i64 %over, i1 %test, i1 %wide, i32 %small, i32 %big)
  ret void
}

; CHECK-LABEL: @whole_rows(
; CHECK: readfirstlane.i32(i32 %y)
; CHECK: readfirstlane.i32(i32 %wave)
; CHECK-NOT: readfirstlane
define amdgpu_kernel void @whole_rows() #0 !reqd_work_group_size !{i32 128, i32 2, i32 1} {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %wave = lshr i32 %x, 6
  %half = lshr i32 %x, 5
  call void (...) @use(i32 %y, i32 %wave, i32 %half)
  ret void
}

; A wave spans two rows here.
; CHECK-LABEL: @broken_rows(
; CHECK-NOT: readfirstlane
; CHECK: ret void
define amdgpu_kernel void @broken_rows() #0 !reqd_work_group_size !{i32 96, i32 2, i32 1} {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %wave = lshr i32 %x, 6
  call void (...) @use(i32 %y, i32 %wave)
  ret void
}

declare void @use(...)

attributes #0 = { "target-cpu"="gfx90a" "amdgpu-max-num-workgroups"="1000,1,1" "uniform-work-group-size"="true" }
