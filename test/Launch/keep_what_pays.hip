// RUN: gridfold cc --strict --report %t.txt %mini -O3 -c %s -o %t.o && FileCheck %s < %t.txt
// RUN: %mini -O3 -c %s -o %t.stock.o && gridfold compare %t.stock.o %t.o | FileCheck %s --check-prefix=BUILT
// RUN: llvm-objcopy -O binary -j .hip_fatbin %t.o %t.fatbin && grep -ao '_Z8unrolled[A-Za-z]*.gridfold.1' %t.fatbin \
// RUN:   | llvm-cxxfilt | grep -F 'unrolled(float*, int) (.gridfold.1)'
//
// RUN: gridfold cc --verbose --only 'un*' --only shared --skip 'shared(*' %mini -O3 -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --check-prefix=FILTER --implicit-check-not='variant for'
// FILTER: unrolled on gfx90a: variant for
// FILTER: shared on gfx90a: the original is left alone: it was asked to be
#include "mini_hip.h"

// Longer code that runs fewer instructions is a gain.
// BUILT: unrolled [64x1x1] {{.*}} larger
// CHECK-DAG: unrolled on gfx90a: variant for block 64 x 1 x 1, grid 1 x 1 x 1, argument 1 = 24
__global__ void unrolled(float *p, int n) {
  float v = p[threadX()];
  for (int i = 0; i < n; ++i)
    v = v * v + 1;
  p[threadX()] = v;
}

// CHECK-DAG: indifferent on gfx90a: variant declined: it costs no less
__global__ void indifferent(float *p) { *p = 1; }

// Its block is of no use to it, but a divisor that is not negative is.
// CHECK-DAG: ranged on gfx90a: variant for block 64 x 1 x 1, grid 1 x 1 x 1, argument 1 = 0..268435456
__global__ void ranged(int *p, int n) { p[threadX()] = int(threadX()) / n; }

// What the GPU makes of a division by zero depends on the code, so that constant is given up.
// CHECK-DAG: byZero on gfx90a: variant for block 64 x 1 x 1, grid 1 x 1 x 1, argument 1 = 0..
__global__ void byZero(int *p, int n) { p[globalId()] /= n; }

// The compiler's own quotient can be one too large here, and a constant divisor would mend it.
// CHECK-DAG: inexact on gfx90a: variant declined: the compiler may get one of its operations wrong
__global__ void inexact(unsigned *p, unsigned char n) { p[globalId()] = (*p >> 8) / n; }

// A large helper with one caller is inlined into both copies, and each has its own LDS.
// BUILT: shared {{.*}} same
// BUILT-NEXT: shared [64x1x1] {{.*}} 4096 > 0 {{.*}} better
static __device__ float helper(float *p) {
  float v = 0;
#pragma unroll
  for (int i = 0; i < 400; ++i)
    v = v * p[i] + i;
  return v;
}
__global__ void shared(float *p, int staged) {
  __shared__ float tile[1024];
  float v = helper(p);
  if (staged) {
    tile[threadX()] = v;
    __builtin_amdgcn_s_barrier();
    v = tile[threadX() ^ 1];
  }
  p[globalId()] = v;
}

void run(float *p, int n) {
  ranged<<<1, 64>>>((int *)p, n);
  unrolled<<<1, 64>>>(p, 24);
  indifferent<<<1, 64>>>(p);
  byZero<<<1, 64>>>((int *)p, 0);
  inexact<<<1, 64>>>((unsigned *)p, 3);
  shared<<<1, 64>>>(p, 0);
}
