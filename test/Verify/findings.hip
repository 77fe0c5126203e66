// Each kernel that is named in a comment has that fault, at that line. The others are near misses.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: found() { python3 %S/Inputs/findings.py "$@"; }
// RUN: %exits 1 gridfold verify --json %hip -O2 %s > ir.json && found %s ir.json
// RUN: %exits 1 gridfold verify --json --machine %hip -O2 %s > machine.json && found %s machine.json
//
// A built program has no arrays and no signed arithmetic.
// RUN: gridfold cc %hip -O2 -gline-tables-only %s %standin -o app && %exits 1 gridfold verify --json -- ./app > built.json
// RUN: found %s built.json --without past_local past_tile past_table wraps
//
// RUN: %exits 1 gridfold verify %hip -O2 %s | FileCheck %s
// RUN: allowing() { %exits $1 gridfold verify --skip '*' --allow $2 %hip -O2 %s -- short; }
// RUN: allowing 1 lds-race && allowing 0 out-of-bounds | grep 'Verdict: same\.'
// RUN: allowing 2 races 2>&1 | grep lds-race
#include <hip/hip_runtime.h>
#define T threadIdx.x

// CHECK: findings.hip:[[@LINE+2]]: error: in past_end, thread (50, 0, 0) of block (0, 0, 0) writes 4 bytes at offset 200 of allocation 1, which has 200 bytes [out-of-bounds]
// CHECK-NEXT: findings.hip:{{[0-9]+}}: note: the allocation is here
__global__ void past_end(int *p) { p[T] = 1; } // past_end: out-of-bounds
__global__ void to_the_end(int *p, int n) { if (T < n) p[T] = 1; }
__global__ void before(int *p, int by) { p[0] = p[by]; } // before: out-of-bounds
__global__ void freed(int *p, int *q) { p[T] = q[T]; } // freed: use-after-free
__device__ int table[8];
__global__ void past_table(int *p) { p[T] = table[T]; } // past_table: out-of-bounds
__global__ void past_tile(int *p) {
  __shared__ int tile[32], other[64];
  other[T] = 2;
  tile[T] = p[T]; // past_tile: out-of-bounds
  __syncthreads();
  p[T] = tile[T / 2] + other[63 - T];
}
__global__ void past_local(int *p, int n) {
  int own[40];
  for (int i = 0; i < 40; ++i) own[i] = p[i];
  own[T % 40] = 3;
  p[T] = own[n]; // past_local: out-of-bounds
}

// CHECK: error: in race, thread (64, 0, 0) of block (0, 0, 0) {{.*}} of 'tile', {{.*}} [lds-race]
// CHECK-NEXT: findings.hip:[[@LINE+5]]: note: the other thread is here
__global__ void race(int *p) {
  __shared__ int tile[128];
  tile[T] = -1;
  __syncthreads();
  tile[T] = T;
  p[T] = tile[T & 63]; // race: lds-race
}
__global__ void thrown_away(int *p) {
  __shared__ volatile int total;
  if (T == 0) total = 7;
  __syncthreads();
  const int x = total;
  if (T < 64) p[T] = x;
  if (T == 63) total = 8;
}
__global__ void in_one_wave(int *p) {
  __shared__ volatile int tile[128];
  tile[T] = T;
  p[T] = tile[T & ~1];
}
__global__ void scans_in_step(int *p) {
  __shared__ volatile int sums[96];
  sums[T] = 0;
  sums[T + 32] = p[T] + 1;
  sums[T + 32] += sums[T + 31];
  sums[T + 32] += sums[T + 30];
  p[T] = sums[T + 31];
}
__global__ void equal_values(int *p) {
  __shared__ int any, sum;
  if (T == 0) any = sum = 0;
  __syncthreads();
  if (T % 3 == 1) any = 1;
  atomicAdd(&sum, T * T);
  __syncthreads();
  p[T] = any + sum;
}

template <bool Used> __device__ void ragged(int *p, int n) {
  __shared__ int tile[64];
  if (T < n) tile[T] = p[T];
  __syncthreads();
  const int x = tile[T ^ 1]; // unwritten: uninitialized-lds
  p[T] = x * (Used || T < n - 1) + 1;
}
__global__ void unwritten(int *p, int n) { ragged<true>(p, n); }
__global__ void discarded(int *p, int n) { ragged<false>(p, n); }

__global__ void half_waits(int *p) {
  if (T < 64) {
    p[T] = 1;
    __syncthreads(); // half_waits: divergent-barrier
  }
  p[128 + T] = 2;
}
__global__ void returns_early(int *p) {
  if (T >= 64) return;
  __syncthreads();
  p[T] = 2;
}

__global__ void hashes(int *p, int by) { p[(int(T) * by) & 63] = 1; }
__global__ void wraps(char *p, int pitch) { p[int(T) * pitch] = 1; } // wraps: index-overflow

int main(int argc, char **) {
  int *small, *p, *gone;
  char *huge;
  (void)hipMalloc(&small, 200), (void)hipMalloc(&p, 1024), (void)hipMalloc(&gone, 1024);
  (void)hipMemset(p, 1, 1024), (void)hipFree(gone);
  past_end<<<1, 64>>>(small);
  if (argc > 1) return 0;
  to_the_end<<<1, 64>>>(small, 50);
  thrown_away<<<1, 128>>>(p);
  in_one_wave<<<1, 128>>>(p);
  equal_values<<<1, 128>>>(p);
  discarded<<<1, 64>>>(p, 50 + argc);
  returns_early<<<1, 128>>>(p);
  hashes<<<1, 64>>>(p, 1000000007 + argc);
  half_waits<<<1, 128>>>(p);
  scans_in_step<<<1, 32>>>(p);
  unwritten<<<1, 64>>>(p, 50 + argc);
  before<<<1, 1>>>(p, -argc);
  freed<<<1, 64>>>(p, gone);
  past_tile<<<1, 64>>>(p);
  past_local<<<1, 64>>>(p, 39 + argc);
  race<<<1, 128>>>(p);
  past_table<<<1, 64>>>(p);
  (void)hipMalloc(&huge, 1200000000);
  wraps<<<1, 3>>>(huge, 1100000000 + argc);
}
