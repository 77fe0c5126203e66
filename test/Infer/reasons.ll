; RUN: %opt -mcpu=gfx90a -passes='print<gridfold>' -disable-output %s | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: leaf:
; CHECK: max flat size = 256: wide -> middle -> leaf: wide declares it
; CHECK: uniform = no: wide -> middle -> leaf: wide declares no bound
define internal void @leaf() {
  %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %p = getelementptr i8, ptr addrspace(4) %h, i64 80
  %buffer = load ptr, ptr addrspace(4) %p
  ret void
}
define internal void @middle() {
  call void @leaf()
  ret void
}
; CHECK-LABEL: leaks:
; CHECK: max flat size = 1024: leaks: leaks has an address that escapes at store ptr @leaks
define internal void @leaks() {
  ret void
}
; CHECK-LABEL: narrow:
; CHECK: needs hostcall-ptr: narrow -> leaf: leaf reads it from the hidden arguments at %buffer = load
define amdgpu_kernel void @narrow() "amdgpu-flat-work-group-size"="1,64" "uniform-work-group-size"="true" {
  call void @middle()
  call void @leaf()
  ret void
}
; CHECK-LABEL: wide:
; CHECK: needs dispatch-ptr: wide: wide makes a call whose targets are unknown at call void %f()
; CHECK: needs any AGPRs: wide: wide makes a call whose targets are unknown
define amdgpu_kernel void @wide(ptr %f) "amdgpu-flat-work-group-size"="1,256" {
  call void @middle()
  store ptr @leaks, ptr %f
  call void %f()
  ret void
}
