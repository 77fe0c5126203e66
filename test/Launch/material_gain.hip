// A variant has to earn its code.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: gridfold cc --strict -v %mini -O3 -c %s -o a.o 2>&1 | FileCheck %s
// RUN: gridfold cc --strict -v --min-gain 0 %mini -O3 -c %s -o a.o 2>&1 | FileCheck %s --check-prefix=ANY
// RUN: gridfold cc --strict -v --min-gain 99.5 %mini -O3 -c %s -o a.o 2>&1 | not grep 'variant for'
// RUN: %exits 2 gridfold cc --min-gain 101 %mini -O3 -c %s -o a.o 2>&1 | grep -e --min-gain
// RUN: %exits 2 gridfold cc --min-gain nan %mini -O3 -c %s -o a.o 2>&1 | grep -e --min-gain
//
// With a recording, only the kernels that ran are worth it. Typed launches rule nothing out.
// RUN: echo '{"version": 1, "kernels": [{"name": "light", "launches": [{"block": 64, "count": 5}]}]}' > run.json
// RUN: gridfold cc --strict -v --facts run.json %mini -O3 -c %s -o a.o 2>&1 | FileCheck %s --check-prefix=RAN
// RUN: sed 's/, "count": 5//' run.json > typed.json
// RUN: gridfold cc --strict -v --facts typed.json %mini -O3 -c %s -o a.o 2>&1 | FileCheck %s
#include "mini_hip.h"

// CHECK: heavy on gfx90a: variant declined: cost {{[0-9]+}} -> {{[0-9]+}} is too small a gain
// ANY: heavy on gfx90a: variant for
__global__ void heavy(float *p) {
  float v = p[globalId()];
#pragma unroll
  for (int i = 0; i < 2000; ++i)
    v = v * v + 1;
  p[globalId()] = v;
}

// CHECK: light on gfx90a: variant for
// RAN: light on gfx90a: variant for
__global__ void light(int *p) { p[globalId()] = 1; }

// CHECK: idle on gfx90a: variant for
// RAN: idle on gfx90a: no variants: it did not run in the recording
__global__ void idle(int *p) { p[globalId()] = 2; }

void run(float *p) {
  heavy<<<1, 64>>>(p);
  light<<<1, 64>>>((int *)p);
  idle<<<1, 64>>>((int *)p);
}
