; Code object v6: the work-group size is read from the dispatch packet, which lives in host-coherent memory.
; Right (when the runtime fills hidden arguments): read hidden_group_size_x and drop the dispatch pointer.
;
; RUN: %facts %s | %check_summary %s --match-full-lines
; CHECK: index: needs(implicitarg-ptr) agprs=0 uniform
; RUN: %facts %s | FileCheck %s --check-prefix=IR
; IR: [[P:%.*]] = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
; IR-NEXT: getelementptr inbounds i8, ptr addrspace(4) [[P]], i64 12

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @index(ptr addrspace(1) %out) #0 {
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %field = getelementptr inbounds i8, ptr addrspace(4) %packet, i64 4
  %size16 = load i16, ptr addrspace(4) %field, align 4
  %size = zext i16 %size16 to i32
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %base = mul i32 %group, %size
  %i = add i32 %base, %lane
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %i, ptr addrspace(1) %slot
  ret void
}
attributes #0 = { "target-cpu"="gfx942" "uniform-work-group-size"="true" }
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 600}
