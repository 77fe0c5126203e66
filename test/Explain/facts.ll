; RUN: gridfold explain %s --mcpu gfx90a --kernel small | FileCheck %s
; RUN: gridfold explain %s --mcpu gfx90a --kernel shared --json | FileCheck %s --check-prefix=JSON
; RUN: gridfold explain %s --kernel small | FileCheck %s --check-prefix=NO-CPU
target triple = "amdgcn-amd-amdhsa"

; CHECK: small on gfx90a
; CHECK: block-size: 'shared' cannot assume that blocks have 64 threads, because 'unbounded' declares no bound
; CHECK-NEXT: unbounded
; CHECK-NEXT: -> shared
; CHECK-NEXT: help: give all its callers the same bounds
; CHECK: block-size: 'exported' cannot assume {{.*}} 'exported' can be called from another module
; CHECK: block-size: 'stored' cannot assume {{.*}} 'stored' has an address that escapes
; CHECK-NEXT: unbounded
; CHECK-NOT: 'own'
; CHECK: block-size: blocks have 64 threads: 'small' declares bounds that imply it
; CHECK: block-shape: the block is 8 x 8 x 1: 'small' declares it with reqd_work_group_size
; CHECK-NOT: 'own'
; CHECK: workitem-id-z: gridfold folds away every use
; NO-CPU: has no figures: it names no processor

; JSON: "name": "shared"
; JSON: "text": "nothing is known: 'unbounded' declares no bound"
; JSON-NEXT: "topic": "unknown"

define internal void @shared() { ret void }
define void @exported() { ret void }
define internal void @stored() { ret void }
define internal void @own() { ret void }

define amdgpu_kernel void @small(ptr %p) !reqd_work_group_size !{i32 8, i32 8, i32 1} {
  call void @shared()
  call void @exported()
  call void @stored()
  call void @own()
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  store i32 %z, ptr %p
  ret void
}

define amdgpu_kernel void @unbounded(ptr %p) {
  call void @shared()
  store ptr @stored, ptr %p
  ret void
}
