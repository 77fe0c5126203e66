; The block count of a run-time dimension is read at index umin(dim, 2), which is within bytes 0 to 11.
; LLVM 22: treats the offset as unknown and keeps all six hidden pointers (hostcall, heap, queue, ...).
; Right: only the implicit argument pointer is needed.
;
; RUN: %facts %s | %check_summary %s --match-full-lines
; CHECK: kernel: needs(implicitarg-ptr) agprs=0

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %dim) #0 {
  %args = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %index = call i32 @llvm.umin.i32(i32 %dim, i32 2)
  %slot = getelementptr inbounds i32, ptr addrspace(4) %args, i32 %index
  %count = load i32, ptr addrspace(4) %slot
  store volatile i32 %count, ptr addrspace(1) %out
  ret void
}

declare i32 @llvm.umin.i32(i32, i32)

declare ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()

attributes #0 = { "target-cpu"="gfx90a" }

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
