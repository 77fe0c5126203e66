; RUN: %facts %s | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; A promise that we do not know goes from a function and from its calls.
; CHECK: define internal void @callee() #[[KNOWN:[0-9]+]]
define internal void @callee() #0 {
  ret void
}

; CHECK: define amdgpu_kernel void @plain() #[[KERNEL:[0-9]+]]
; CHECK-NEXT: call void @callee(){{$}}
define amdgpu_kernel void @plain() #0 {
  call void @callee() "amdgpu-no-such-thing"
  ret void
}

; CHECK: define amdgpu_kernel void @whole_wave({{.*}}) #[[WWM:[0-9]+]]
define amdgpu_kernel void @whole_wave(ptr addrspace(1) %p, i32 %x) #0 {
  %y = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %x)
  store i32 %y, ptr addrspace(1) %p
  ret void
}

; CHECK: define amdgpu_kernel void @left_alone() #[[ALONE:[0-9]+]]
define amdgpu_kernel void @left_alone() #0 "gridfold-skip" {
  ret void
}

; The attributes are sorted, so these show what stands on either side of the place of each.
; CHECK-DAG: #[[KNOWN]] = {{.*}} "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" {{.*}} "amdgpu-no-wwm"
; CHECK-DAG: #[[KERNEL]] = {{.*}} "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" {{.*}} "amdgpu-no-wwm"
; CHECK-DAG: #[[WWM]] = {{.*}} "amdgpu-no-workitem-id-z" "{{amdgpu-waves|target-cpu}}
; CHECK-DAG: #[[ALONE]] = { "amdgpu-no-such-thing" "amdgpu-no-wwm"
attributes #0 = { "amdgpu-no-such-thing" "amdgpu-no-wwm" "target-cpu"="gfx90a" }
