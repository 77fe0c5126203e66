// gfx90a. The only launch of a file-local kernel is 120 blocks of 128 threads.
// Right: blockDim.x and gridDim.x become 128 and 120, and the 256-byte hidden argument block disappears.
//
// RUN: %hip -O3 -c %s -o %t.stock.o && gridfold cc --strict %hip -O3 -c %s -o %t.o
// RUN: gridfold compare %t.stock.o %t.o | FileCheck %s
// CHECK: scale [128x1x1] {{.*}} 272 > 12 better

#include <hip/hip_runtime.h>
static __global__ void scale(float *p, unsigned n) {
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) p[i] *= 2;
}
void run(float *p, unsigned n) { scale<<<120, 128>>>(p, n); }
