; Calls go through a constant table with a variable index, and through one of two constant vtables.
; LLVM 22: treats the callee as unknown, so neither kernel gets any amdgpu-no-* attribute.
; Right: the targets are @reads_y and @plain; the kernels need work-item id y and nothing else.
;
; RUN: %facts %s | %check_summary %s --match-full-lines
; CHECK: by_index: needs(workitem-id-y) agprs=0
; CHECK: by_vtable: needs(workitem-id-y) agprs=0

target triple = "amdgcn-amd-amdhsa"

@table = internal addrspace(4) constant [2 x ptr] [ptr @reads_y, ptr @plain]
@vtable.a = internal addrspace(1) constant [2 x ptr] [ptr null, ptr @reads_y]
@vtable.b = internal addrspace(1) constant [2 x ptr] [ptr null, ptr @plain]

define internal void @reads_y(ptr addrspace(1) %out) #0 {
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  store volatile i32 %y, ptr addrspace(1) %out
  ret void
}

define internal void @plain(ptr addrspace(1) %out) #0 {
  store volatile i32 1, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @by_index(ptr addrspace(1) %out, i32 %i) #0 {
  %slot = getelementptr inbounds ptr, ptr addrspace(4) @table, i32 %i
  %target = load ptr, ptr addrspace(4) %slot
  call void %target(ptr addrspace(1) %out)
  ret void
}

define amdgpu_kernel void @by_vtable(ptr addrspace(1) %out, i1 %c) #0 {
  %vtable = select i1 %c, ptr addrspace(1) @vtable.a, ptr addrspace(1) @vtable.b
  %slot = getelementptr inbounds i8, ptr addrspace(1) %vtable, i64 8
  %target = load ptr, ptr addrspace(1) %slot
  call void %target(ptr addrspace(1) %out)
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.y()

attributes #0 = { "target-cpu"="gfx90a" }

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
