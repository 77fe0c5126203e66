// One variant serves several block sizes where one for each would gain little more.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: said() { gridfold cc --strict -v "$@" -O3 %s 2>&1 | grep 'on gfx90a: variant'; }
// RUN: said %mini -o app %standin | FileCheck %s --implicit-check-not=variant
// RUN: ./app 7 | FileCheck %s --check-prefix=TAKEN
// RUN: said %mini --offload-arch=gfx908 -c | FileCheck %s --implicit-check-not=variant
// RUN: said --min-gain 0 %mini -c | grep 'unrolled.*argument 1 = 8'
//
// Recorded launches keep their own variants, and none replaces a variant that was timed and lost.
// RUN: echo '{"version": 1, "kernels": [{"name": "alike", "launches": [{"block": 64, "count": 5}]}]}' > run.json
// RUN: said --facts run.json %mini -c | grep 'alike.*variant for block 64 x'
// RUN: echo '{"version": 1, "kernels": [{"name": "alike", "slower_variants": [4]}]}' > slow.json
// RUN: said --facts slow.json %mini -c > slow && grep 'alike.*slower' slow && not grep 'alike.*: variant for' slow
#include "mini_hip.h"

// Its gain comes from the divisions by its argument.
// CHECK-COUNT-3: alike on gfx90a: variant declined: it does not pay beside a variant for more launches
// CHECK: alike on gfx90a: variant for block 64..256 x 1 x 1
// TAKEN-COUNT-3: alike{{.*}}.gridfold.4
__global__ void alike(unsigned *p, unsigned n) {
  unsigned v = p[threadX()];
#pragma unroll
  for (int i = 0; i < 12; ++i)
    v = v * v / n + i;
  p[threadX()] = v;
}

// Its gain comes from the block size.
// CHECK: apart on gfx90a: variant for block 64 x
// CHECK: apart on gfx90a: variant for block 128 x
// CHECK: apart on gfx90a: variant for block 256 x
// TAKEN: apart{{.*}}.gridfold.1
// TAKEN: apart{{.*}}.gridfold.2
// TAKEN: apart{{.*}}.gridfold.3
__global__ void apart(unsigned *p) { p[threadX()] /= blockSizeX(); }

// With its constant it is unrolled, and grows by more than it gains.
// CHECK: unrolled on gfx90a: variant for block 64 x 1 x 1, grid 1 x 1 x 1{{$}}
__global__ void unrolled(float *p, int n) {
  float v = p[globalId()];
  for (int i = 0; i < n; ++i)
    v = ((((v * v + 1) * v + 2) * v + 3) * v + 4) * v / (v + 5);
  p[globalId()] = v;
}

int main(int, char **words) {
  const unsigned n = atoi(words[1]);
  alike<<<1, 64>>>(nullptr, n);
  alike<<<1, 128>>>(nullptr, n);
  alike<<<1, 256>>>(nullptr, n);
  apart<<<1, 64>>>(nullptr);
  apart<<<1, 128>>>(nullptr);
  apart<<<1, 256>>>(nullptr);
  unrolled<<<1, 64>>>(nullptr, 8);
}
