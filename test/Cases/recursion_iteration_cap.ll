; 33 internal functions call each other in a ring, and one of them reads work-item id y.
; LLVM 22: hits its cap of 32 iterations and silently drops every amdgpu-no-* attribute and launch bound. A
; ring of 32 is analysed exactly.
; Right: all need only work-item id y, and the whole ring inherits the kernel's launch bounds.
;
; RUN: %facts %s | %check_summary %s --match-full-lines
; CHECK: kernel: needs(workitem-id-y) agprs=0 flat=1,64 groups=8,4,2
; CHECK-COUNT-33: f{{[0-9]+}}: needs(workitem-id-y) agprs=0 flat=1,64 groups=8,4,2

target triple = "amdgcn-amd-amdhsa"

@out = addrspace(1) global i32 0

define amdgpu_kernel void @kernel() #0 "amdgpu-flat-work-group-size"="1,64" "amdgpu-max-num-workgroups"="8,4,2" {
  call void @f0(i32 0)
  ret void
}

define internal void @f0(i32 %n) #0 {
  %more = icmp ult i32 %n, 4
  br i1 %more, label %again, label %done

again:
  %next = add i32 %n, 1
  call void @f1(i32 %next)
  br label %done

done:
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  store volatile i32 %y, ptr addrspace(1) @out
  ret void
}

define internal void @f1(i32 %n) #0 {
  call void @f2(i32 %n)
  ret void
}

define internal void @f2(i32 %n) #0 {
  call void @f3(i32 %n)
  ret void
}

define internal void @f3(i32 %n) #0 {
  call void @f4(i32 %n)
  ret void
}

define internal void @f4(i32 %n) #0 {
  call void @f5(i32 %n)
  ret void
}

define internal void @f5(i32 %n) #0 {
  call void @f6(i32 %n)
  ret void
}

define internal void @f6(i32 %n) #0 {
  call void @f7(i32 %n)
  ret void
}

define internal void @f7(i32 %n) #0 {
  call void @f8(i32 %n)
  ret void
}

define internal void @f8(i32 %n) #0 {
  call void @f9(i32 %n)
  ret void
}

define internal void @f9(i32 %n) #0 {
  call void @f10(i32 %n)
  ret void
}

define internal void @f10(i32 %n) #0 {
  call void @f11(i32 %n)
  ret void
}

define internal void @f11(i32 %n) #0 {
  call void @f12(i32 %n)
  ret void
}

define internal void @f12(i32 %n) #0 {
  call void @f13(i32 %n)
  ret void
}

define internal void @f13(i32 %n) #0 {
  call void @f14(i32 %n)
  ret void
}

define internal void @f14(i32 %n) #0 {
  call void @f15(i32 %n)
  ret void
}

define internal void @f15(i32 %n) #0 {
  call void @f16(i32 %n)
  ret void
}

define internal void @f16(i32 %n) #0 {
  call void @f17(i32 %n)
  ret void
}

define internal void @f17(i32 %n) #0 {
  call void @f18(i32 %n)
  ret void
}

define internal void @f18(i32 %n) #0 {
  call void @f19(i32 %n)
  ret void
}

define internal void @f19(i32 %n) #0 {
  call void @f20(i32 %n)
  ret void
}

define internal void @f20(i32 %n) #0 {
  call void @f21(i32 %n)
  ret void
}

define internal void @f21(i32 %n) #0 {
  call void @f22(i32 %n)
  ret void
}

define internal void @f22(i32 %n) #0 {
  call void @f23(i32 %n)
  ret void
}

define internal void @f23(i32 %n) #0 {
  call void @f24(i32 %n)
  ret void
}

define internal void @f24(i32 %n) #0 {
  call void @f25(i32 %n)
  ret void
}

define internal void @f25(i32 %n) #0 {
  call void @f26(i32 %n)
  ret void
}

define internal void @f26(i32 %n) #0 {
  call void @f27(i32 %n)
  ret void
}

define internal void @f27(i32 %n) #0 {
  call void @f28(i32 %n)
  ret void
}

define internal void @f28(i32 %n) #0 {
  call void @f29(i32 %n)
  ret void
}

define internal void @f29(i32 %n) #0 {
  call void @f30(i32 %n)
  ret void
}

define internal void @f30(i32 %n) #0 {
  call void @f31(i32 %n)
  ret void
}

define internal void @f31(i32 %n) #0 {
  call void @f32(i32 %n)
  ret void
}

define internal void @f32(i32 %n) #0 {
  call void @f0(i32 %n)
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.y()

attributes #0 = { "target-cpu"="gfx90a" }

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
