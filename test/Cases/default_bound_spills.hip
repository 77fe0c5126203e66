// gfx90a. A register-heavy kernel has no launch bound; its only launch uses 256 threads.
// Right: flat work-group size at most 256, so the register budget grows and nothing spills.
//
// RUN: %hip -O3 -c %s -o %t.stock.o && gridfold cc --strict %hip -O3 -c %s -o %t.o
// RUN: gridfold compare %t.stock.o %t.o | FileCheck %s
// CHECK: outer [256x1x1] {{.*}} 1{{[0-9][0-9]}} > 0 {{[0-9]+}} > 0 {{.*}} better

#include <hip/hip_runtime.h>
constexpr int N = 12;
static __global__ void outer(const float *a, const float *b, float *c, int steps) {
  float acc[N][N] = {};
  unsigned t = blockIdx.x * 256 + threadIdx.x;
  for (int s = 0; s < steps; ++s, a += 65536, b += 65536)
#pragma unroll
    for (int i = 0; i < N; ++i)
#pragma unroll
      for (int j = 0; j < N; ++j) acc[i][j] += a[t * N + i] * b[t * N + j];
#pragma unroll
  for (int i = 0; i < N * N; ++i) c[size_t(t) * N * N + i] = acc[i / N][i % N];
}
void run(const float *a, const float *b, float *c, int steps) { outer<<<16, 256>>>(a, b, c, steps); }
