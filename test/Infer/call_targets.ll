; Needs flow up through every call whose targets can be listed, and no other.
; RUN: %facts -mcpu=gfx900 %s | %check_summary %s --match-full-lines
; RUN: %facts -mcpu=gfx900 %s | FileCheck %s --check-prefix=IR
target triple = "amdgcn-amd-amdhsa"

@fixed = internal alias void (), ptr @y
@loose = weak alias void (), ptr @y
@records = internal constant [2 x { ptr, ptr }] [{ ptr, ptr } { ptr @y, ptr @z }, { ptr, ptr } { ptr null, ptr @z }]
@nested = internal constant ptr @records
@mutable = internal global ptr @y
@host_written = externally_initialized constant ptr @y
@replaceable = weak constant ptr @y
@lds = internal addrspace(3) global i32 poison

define internal void @y() {
  call i32 @llvm.amdgcn.workitem.id.y()
  ret void
}
define internal void @z() {
  call i32 @llvm.amdgcn.workitem.id.z()
  ret void
}
define internal void @apply(ptr %f) {
  call void %f()
  ret void
}
define internal ptr @choose() {
  ret ptr @z
}
; CHECK: odr: needs(all)
define linkonce_odr void @odr() {
  ret void
}
; CHECK: weak_stale: needs(all -dispatch-id)
define weak void @weak_stale() "amdgpu-no-dispatch-id" "amdgpu-no-workitem-id-y" {
  call void @y()
  ret void
}
declare void @promising() "amdgpu-no-heap-ptr"

; CHECK: by_alias: needs(workitem-id-y)
define void @by_alias() {
  call void @fixed()
  ret void
}
; CHECK: by_weak_alias: needs(all)
define void @by_weak_alias() {
  call void @loose()
  ret void
}
; CHECK: by_argument: needs(workitem-id-y)
define void @by_argument() {
  call void @apply(ptr @y)
  ret void
}
; CHECK: by_result: needs(workitem-id-z)
define void @by_result() {
  %f = call ptr @choose()
  call void %f()
  ret void
}
; CHECK: by_one_column: needs(workitem-id-z)
define void @by_one_column(i64 %i) {
  %table = load ptr, ptr @nested
  %p = getelementptr inbounds { ptr, ptr }, ptr %table, i64 %i, i32 1
  %f = load ptr, ptr %p
  call void %f()
  ret void
}
; CHECK: by_metadata: needs(workitem-id-y)
define void @by_metadata(ptr %f) {
  call void %f(), !callees !{ptr @y}
  ret void
}
; CHECK: half_known: needs(all)
define void @half_known(i1 %c, ptr %other) {
  %f = select i1 %c, ptr @y, ptr %other
  call void %f()
  ret void
}
; CHECK: by_mutable: needs(all)
define void @by_mutable() {
  %f = load ptr, ptr @mutable
  call void %f()
  ret void
}
; CHECK: by_host_written: needs(all)
define void @by_host_written() {
  %f = load ptr, ptr @host_written
  call void %f()
  ret void
}
; CHECK: by_replaceable: needs(all)
define void @by_replaceable() {
  %f = load ptr, ptr @replaceable
  call void %f()
  ret void
}
; CHECK: calls_odr: needs(all)
define void @calls_odr() {
  call void @odr()
  ret void
}
; CHECK: believes: needs(all -dispatch-id -queue-ptr -heap-ptr)
define void @believes() "amdgpu-no-queue-ptr" {
  call void @promising() "amdgpu-no-dispatch-id"
  ret void
}
; CHECK: stale_call_site: needs(workitem-id-y)
; IR-LABEL: @stale_call_site(
; IR-NEXT: call void @y(){{$}}
define void @stale_call_site() {
  call void @y() "amdgpu-no-workitem-id-y"
  ret void
}
; CHECK: trap_handler: needs(all)
define void @trap_handler() {
  call void @llvm.trap() "trap-func-name"="handler"
  ret void
}

define internal void @uses_lds() {
  store i32 0, ptr addrspace(3) @lds
  ret void
}
define internal void @above_lds() {
  call void @uses_lds()
  ret void
}
; CHECK: lds_below_pointer: needs(workitem-id-y lds-kernel-id)
define void @lds_below_pointer(i1 %c) {
  %f = select i1 %c, ptr @above_lds, ptr @y
  call void %f()
  ret void
}
