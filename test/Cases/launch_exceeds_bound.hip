// gfx90a. A kernel bounded to 64 threads is launched with 32 x 4 = 128; the bound also lets its barrier be deleted.
// Right: a compile-time diagnostic naming the kernel, the launch and both numbers.
//
// RUN: gridfold cc --strict %hip -O3 -c %s -o %t.o 2>&1 | FileCheck %s
// CHECK: launch_exceeds_bound.hip:17: warning: kernel 'mirror' is launched with 128 threads in a block, but its bound is 64

#include <hip/hip_runtime.h>
__global__ void __launch_bounds__(64) mirror(int *p) {
  __shared__ int tile[128];
  int t = threadIdx.y * 32 + threadIdx.x;
  tile[t] = p[t];
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  p[t] = tile[127 - t];
}
void run(int *p) { mirror<<<1, dim3(32, 4)>>>(p); }
