; gfx803 has no aperture registers, so a cast from LDS to flat reads shared_base in the hidden arguments.
; LLVM 22: overlooks the intrinsic form of the cast and adds amdgpu-no-implicitarg-ptr; llc then loads byte
; 212 of a 12-byte kernarg segment (miscompile).
; Right: the kernel keeps the implicit argument pointer, as it does for an addrspacecast instruction.
;
; RUN: %facts %s | %check_summary %s --match-full-lines
; CHECK: kernel: needs(implicitarg-ptr)

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel(ptr addrspace(1) %out, ptr addrspace(3) %lds) #0 {
  %flat = call ptr @llvm.amdgcn.addrspacecast.nonnull.p0.p3(ptr addrspace(3) %lds)
  store volatile i32 1, ptr %flat
  ret void
}

declare ptr @llvm.amdgcn.addrspacecast.nonnull.p0.p3(ptr addrspace(3))

attributes #0 = { "target-cpu"="gfx803" }

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
