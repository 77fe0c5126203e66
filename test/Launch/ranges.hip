// Variants with no constants. Each guard is tried on both sides of its edge, and the executor
// checks every promise of the kernel that the guard picks.
// RUN: gridfold cc -v --strict --no-wide %mini -O3 %s -o %t %standin 2>&1 | FileCheck %s
// RUN: %t 256 | FileCheck %s --check-prefix=TAKEN
// RUN: gridfold verify --max-groups 4 %mini -O3 %s -- 256 | FileCheck %s --check-prefix=SAME
#include "mini_hip.h"
extern "C" int hipMalloc(void *, size_t);

__device__ inline unsigned id() { return __builtin_amdgcn_workgroup_id_x() * blockSizeX() + threadX(); }
__device__ inline unsigned items() {
  return ((const unsigned __attribute__((address_space(4))) *)__builtin_amdgcn_implicitarg_ptr())[0] * blockSizeX();
}

// A seed may have any value, and gains nothing from a range.
// CHECK: divides on gfx90a: variant for block ? x 1 x 1, grid 1..262144 x 1 x 1, argument 1 = 0..268435456{{$}}
__global__ void divides(long *p, long n, int seed) { p[threadX()] = long(id()) / n ^ (seed ^ id()); }

// CHECK: strides on gfx90a: variant for block 64 x 1 x 1, {{.*}}the grid covers argument 1
__global__ void strides(int *p, int n) {
  for (int i = id(); i < n; i += items())
    p[i] += i;
}

// CHECK: checks on gfx90a: variant for block 64 x 1 x 1, {{.*}}the grid equals argument 1
__global__ void checks(int *p, int n) {
  if (int i = id(); i < n)
    p[i] += i;
}

// CHECK: spills on gfx90a: variant for {{.*}}at most 512 threads
__global__ void spills(float *p, int n) {
  float v[140];
  p += (threadX() + threadY()) * 140;
  for (int i = 0; i < 140; ++i)
    v[i] = p[i];
  for (int s = 0; s < n; ++s)
#pragma unroll
    for (int i = 0; i < 140; ++i)
      v[i] = v[i] * v[(i + 7) % 140] + 1;
#pragma unroll
  for (int i = 0; i < 140; ++i)
    p[i] = v[i];
}

template <typename T> NOINLINE T opaque(T value) { return *(volatile T *)&value; }
NOINLINE void divide(long *p, int blocks, int threads, long n) { divides<<<opaque(blocks), opaque(threads)>>>(p, opaque(n), opaque(-5)); }
NOINLINE void stride(int *p, int size) { int n = opaque(size); strides<<<(n + 63) / 64, 64>>>(p, n); }
NOINLINE void check(int *p, int size) { int n = opaque(size); checks<<<n / 64, 64>>>(p, n); }
NOINLINE void spill(float *p, int x, int y) { spills<<<1, dim3(opaque(x), opaque(y))>>>(p, opaque(1)); }

int main(int, char **argv) {
  const int n = atoi(argv[1]);
  void *p;
  hipMalloc(&p, 1 << 20);
  // TAKEN: launch _Z7dividesPlli.gridfold.1 {{.*}} grid=262144,
  // TAKEN-COUNT-3: launch _Z7dividesPlli module
  divide((long *)p, 262144, n, 1 << 28);
  divide((long *)p, 262145, n, 3);
  divide((long *)p, 1, n, (1 << 28) + 1);
  divide((long *)p, 1, n, -3);
  // TAKEN-NEXT: launch _Z7stridesPii.gridfold.1
  stride((int *)p, n + 1);
  // TAKEN-NEXT: launch _Z6checksPii.gridfold.1
  // TAKEN-NEXT: launch _Z6checksPii module
  check((int *)p, n);
  check((int *)p, n + 1);
  // TAKEN-NEXT: launch _Z6spillsPfi.gridfold.1 {{.*}} block=256,2,1
  // TAKEN-NEXT: launch _Z6spillsPfi module{{.*}} block=171,3,1
  spill((float *)p, n, 2);
  spill((float *)p, 171, 3);
}
// SAME: Verdict: same
