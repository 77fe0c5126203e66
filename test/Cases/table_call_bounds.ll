; Two internal functions are reachable only through a constant table read by one kernel bounded to 128.
; Right: both get "amdgpu-flat-work-group-size"="1,128", as the directly called @direct does.
;
; RUN: %facts %s | %check_summary %s --match-full-lines
; CHECK: first: needs() agprs=0 flat=1,128
; CHECK: second: needs() agprs=0 flat=1,128
; CHECK: direct: needs() agprs=0 flat=1,128

target triple = "amdgcn-amd-amdhsa"

@steps = internal unnamed_addr addrspace(4) constant [2 x ptr] [ptr @first, ptr @second]

define internal void @first(ptr addrspace(1) %p) #1 {
  store i32 1, ptr addrspace(1) %p
  ret void
}
define internal void @second(ptr addrspace(1) %p) #1 {
  store i32 2, ptr addrspace(1) %p
  ret void
}
define internal void @direct(ptr addrspace(1) %p) #1 {
  store i32 3, ptr addrspace(1) %p
  ret void
}
define amdgpu_kernel void @pick(ptr addrspace(1) %p, i32 %which) #0 {
  %slot = getelementptr inbounds [2 x ptr], ptr addrspace(4) @steps, i32 0, i32 %which
  %f = load ptr, ptr addrspace(4) %slot
  call void @direct(ptr addrspace(1) %p)
  call void %f(ptr addrspace(1) %p)
  ret void
}
attributes #0 = { "target-cpu"="gfx90a" "amdgpu-flat-work-group-size"="1,128" }
attributes #1 = { noinline "target-cpu"="gfx90a" }
