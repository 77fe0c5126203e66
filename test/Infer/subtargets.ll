; What the back end reads to implement an operation, for each generation and code object version.
; RUN: sed %if !clusters %{ /amdgcn.cluster.id/d %} %else %{ "" %} %s > %t.ll
; RUN: sed s/VERSION/400/ %t.ll | %facts -mcpu=gfx600 | %check_summary %s --match-full-lines --check-prefixes=CHECK,OLD4
; RUN: sed s/VERSION/400/ %t.ll | %facts -mcpu=gfx803 | %check_summary %s --match-full-lines --check-prefixes=CHECK,OLD4
; RUN: sed s/VERSION/500/ %t.ll | %facts -mcpu=gfx803 | %check_summary %s --match-full-lines --check-prefixes=CHECK,OLD5
; RUN: sed s/VERSION/600/ %t.ll | %facts | %check_summary %s --match-full-lines --check-prefixes=CHECK,OLD5
; RUN: sed s/VERSION/400/ %t.ll | %facts -mcpu=gfx900 | %check_summary %s --match-full-lines --check-prefixes=CHECK,NEW,NEW4
; RUN: sed s/VERSION/600/ %t.ll | %facts -mcpu=%latest_cpu | %check_summary %s --match-full-lines --check-prefixes=CHECK,NEW,NEW5
target triple = "amdgcn-amd-amdhsa"

@lds = internal addrspace(3) global i32 poison
@ring = addrspace(1) global { ptr addrspace(1), ptr } { ptr addrspace(1) @ring, ptr addrspacecast (ptr addrspace(3) @lds to ptr) }

; OLD4: queue: needs(queue-ptr)
; OLD5: queue: needs(implicitarg-ptr queue-ptr)
; NEW4: queue: needs(queue-ptr)
; NEW5: queue: needs(implicitarg-ptr queue-ptr)
define void @queue() {
  call ptr addrspace(4) @llvm.amdgcn.queue.ptr()
  ret void
}

; OLD4: trap: needs(queue-ptr)
; OLD5: trap: needs(implicitarg-ptr queue-ptr)
; NEW: trap: needs()
define void @trap() {
  call void @llvm.ubsantrap(i8 0)
  ret void
}

; OLD4: private_cast: needs(queue-ptr flat-scratch-init)
; OLD5: private_cast: needs(implicitarg-ptr flat-scratch-init)
; NEW: private_cast: needs(flat-scratch-init)
define <2 x ptr> @private_cast(<2 x ptr addrspace(5)> %p) {
  %flat = addrspacecast <2 x ptr addrspace(5)> %p to <2 x ptr>
  ret <2 x ptr> %flat
}

; OLD4: cast_in_initializer: needs(queue-ptr)
; OLD5: cast_in_initializer: needs(implicitarg-ptr)
; NEW: cast_in_initializer: needs()
define amdgpu_kernel void @cast_in_initializer() {
  load volatile i32, ptr addrspace(1) @ring
  ret void
}

; CHECK: free_casts: needs()
define void @free_casts(ptr %p, ptr addrspace(1) %g) {
  addrspacecast ptr %p to ptr addrspace(3)
  addrspacecast ptr addrspace(1) %g to ptr
  alloca i32, addrspace(5)
  ret void
}

; CHECK: x_in_kernel: needs(cluster-id-z dispatch-id)
define amdgpu_kernel void @x_in_kernel() {
  call i32 @llvm.amdgcn.workitem.id.x()
  call i32 @llvm.amdgcn.cluster.id.z()
  call i64 @llvm.amdgcn.dispatch.id()
  ret void
}

; CHECK: x_in_callee: needs(workitem-id-x workgroup-id-y lds-kernel-id)
define void @x_in_callee() {
  call i32 @llvm.amdgcn.workitem.id.x()
  call i32 @llvm.r600.read.tgid.y()
  call i32 @llvm.amdgcn.lds.kernel.id()
  ret void
}

; OLD4: bytes_31_and_32: needs(implicitarg-ptr hostcall-ptr default-queue)
; OLD5: bytes_31_and_32: needs(implicitarg-ptr)
define i16 @bytes_31_and_32() {
  %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %p = getelementptr i8, ptr addrspace(4) %h, i64 31
  %v = load i16, ptr addrspace(4) %p, align 1
  ret i16 %v
}

; CHECK: sanitized: needs(all -heap-ptr)
define void @sanitized() sanitize_address "amdgpu-no-hostcall-ptr" "amdgpu-no-heap-ptr" {
  ret void
}

; CHECK: shader: needs(all)
define amdgpu_cs void @shader() {
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 VERSION}
