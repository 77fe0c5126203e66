; A call with the wrong type is still a call, and a store to poison lets nothing escape.
; RUN: %facts -mcpu=gfx900 %s | %check_summary %s
target triple = "amdgcn-amd-amdhsa"

; CHECK: miscalled: {{.*}}flat=1,64
define internal void @miscalled(i32 %n) {
  ret void
}
; Its address may leave through the result.
; CHECK: returns_itself:
; CHECK-NOT: flat=1,64
define internal ptr @returns_itself() {
  ret ptr @returns_itself
}
; CHECK: caller:
define amdgpu_kernel void @caller() "amdgpu-flat-work-group-size"="1,64" {
  call void @miscalled()
  call i64 @returns_itself()
  ret void
}

; CHECK: to_poison: needs(implicitarg-ptr)
define amdgpu_kernel void @to_poison() {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  store volatile ptr addrspace(4) %hidden, ptr addrspace(1) poison
  ret void
}
; CHECK: to_memory: needs({{.*}}hostcall-ptr
define amdgpu_kernel void @to_memory(ptr addrspace(1) %p) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  store volatile ptr addrspace(4) %hidden, ptr addrspace(1) %p
  ret void
}
