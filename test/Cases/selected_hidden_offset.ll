; Without uniform work-groups the local size is loaded at hidden offset 12 or 18, chosen at run time.
; Right: neither offset is a pointer slot, so no-hostcall-ptr, no-heap-ptr and the other slot attributes hold.
;
; RUN: %facts %s | %check_summary %s --match-full-lines
; CHECK: local_size: needs(implicitarg-ptr) agprs=0

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @local_size(ptr addrspace(1) %out) #0 {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %full = load i32, ptr addrspace(4) %hidden
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %whole = icmp ult i32 %group, %full
  %offset = select i1 %whole, i64 12, i64 18
  %field = getelementptr inbounds i8, ptr addrspace(4) %hidden, i64 %offset
  %size = load i16, ptr addrspace(4) %field
  store i16 %size, ptr addrspace(1) %out
  ret void
}
attributes #0 = { "target-cpu"="gfx90a" }
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 600}
