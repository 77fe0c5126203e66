// With -fgpu-rdc a helper's callers are known only at the link, where the plugin runs in lld.
// RUN: %hip -O3 -fgpu-rdc -c %s -DHELPER -o %t.helper.o
// RUN: %hip -O3 -fgpu-rdc -c %s -o %t.kernel.o
// RUN: %hip --hip-link -fgpu-rdc -O3 -no-hip-rt -r %t.helper.o %t.kernel.o -o %t.stock
// RUN: gridfold cc --strict %hip --hip-link -fgpu-rdc -O3 -no-hip-rt -r %t.helper.o %t.kernel.o -o %t.folded
// RUN: gridfold compare %t.stock %t.folded | FileCheck %s
// CHECK: bounded {{.*}} better, {{.*}}-hostcall_buffer
// RUN: %exits 2 gridfold compare %t.kernel.o %t.kernel.o 2>&1 | FileCheck %s --check-prefix=UNLINKED
// UNLINKED: kernel.o: its device code is {{.*}}; give the linked program
#include <hip/hip_runtime.h>

#include <cassert>

#ifdef HELPER
__device__ __attribute__((noinline)) unsigned lane() {
  assert(threadIdx.x < 128);
  return threadIdx.x;
}
#else
__device__ unsigned lane();
__global__ void __launch_bounds__(128) bounded(int *p) { p[lane()] = 1; }
#endif
