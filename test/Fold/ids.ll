; RUN: %facts -mcpu=gfx90a %s | FileCheck %s --check-prefixes=CHECK,WAVE64
; RUN: %facts -mcpu=gfx1100 %s | FileCheck %s --check-prefixes=CHECK,WAVE32
; RUN: %facts %s | FileCheck %s --check-prefixes=CHECK,WAVE32
; RUN: %facts -mcpu=gfx900 %s | %check_summary %s --check-prefix=NEEDS
target triple = "amdgcn-amd-amdhsa"

declare void @assert_fail()

; CHECK-LABEL: @checked(
; CHECK-NOT: assert_fail
; CHECK: %edge = icmp ult i32 %flat, 59
; CHECK: store volatile i32 0,
; WAVE64: call void @llvm.amdgcn.wave.barrier()
; WAVE32: call void @llvm.amdgcn.s.barrier()
define internal void @checked(ptr %out) {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %row = mul i32 %y, 12
  %flat = add i32 %row, %x
  %ok = icmp ult i32 %flat, 60
  br i1 %ok, label %pass, label %fail
fail:
  call void @assert_fail()
  unreachable
pass:
  %edge = icmp ult i32 %flat, 59
  store volatile i1 %edge, ptr %out
  store volatile i32 %z, ptr %out
  call void @llvm.amdgcn.s.barrier()
  ret void
}

; NEEDS: small: needs(workitem-id-x workitem-id-y)
define amdgpu_kernel void @small(ptr %out) !reqd_work_group_size !{i32 12, i32 5, i32 1} {
  call void @checked(ptr %out)
  ret void
}

; CHECK-LABEL: @two_waves(
; CHECK-NEXT: call range(i32 0, 65) i32 @llvm.amdgcn.workitem.id.z()
; CHECK-NEXT: call range(i32 0, 8) i32 @llvm.amdgcn.workitem.id.x()
; CHECK-NEXT: call i32 @llvm.amdgcn.workgroup.id.x()
; CHECK-NEXT: call void @llvm.amdgcn.s.barrier()
define amdgpu_kernel void @two_waves() "amdgpu-flat-work-group-size"="1,65" "amdgpu-max-num-workgroups"="4294967295,1,1" {
  call i32 @llvm.amdgcn.workitem.id.z()
  call range(i32 0, 8) i32 @llvm.amdgcn.workitem.id.x()
  call i32 @llvm.amdgcn.workgroup.id.x()
  call void @llvm.amdgcn.s.barrier()
  ret void
}

; CHECK-LABEL: @unoptimized(
; CHECK-NEXT: call i32 @llvm.amdgcn.workitem.id.z()
define amdgpu_kernel void @unoptimized() noinline optnone !reqd_work_group_size !{i32 1, i32 1, i32 1} {
  call i32 @llvm.amdgcn.workitem.id.z()
  ret void
}

; CHECK-LABEL: @skipped(
; CHECK-NEXT: call i32 @llvm.amdgcn.workitem.id.z()
define amdgpu_kernel void @skipped() "gridfold-skip" !reqd_work_group_size !{i32 1, i32 1, i32 1} {
  call i32 @llvm.amdgcn.workitem.id.z()
  ret void
}
