// The back end gives a kernel that calls through a pointer as many registers as the module's
// hungriest function. A variant's callee, with its larger budget, must not become that function.
// RUN: %mini -O3 -c %s -o %t.stock.o && gridfold cc --strict -v %mini -O3 -c %s -o %t.o 2> %t.said
// RUN: if ((%llvm_version >= 22)); then FileCheck %s --check-prefix=WHY < %t.said; fi
// RUN: gridfold compare %t.stock.o %t.o | FileCheck %s --implicit-check-not=worse --implicit-check-not='cannot launch'
// WHY: heavy on gfx90a: variant declined: registers of its callees
// CHECK: indirect
#include "mini_hip.h"

NOINLINE static __device__ void churn(float *p, int steps) {
  float v[200];
#pragma unroll
  for (int i = 0; i < 200; ++i)
    v[i] = p[i];
  for (int s = 0; s < steps; ++s)
#pragma unroll
    for (int i = 0; i < 200; ++i)
      v[i] = v[i] * v[(i + 7) % 200] + 1;
#pragma unroll
  for (int i = 0; i < 200; ++i)
    p[i] = v[i];
}

__global__ void heavy(float *p, int steps) { churn(p + 200 * globalId(), steps); }
__global__ void indirect(void (*f)()) { f(); }
void run(float *p, int steps) { heavy<<<1, 64>>>(p, steps); }
