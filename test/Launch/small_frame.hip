// The stack that a function needs for the host's values does not grow with its launches.
// RUN: gridfold cc --strict -v %mini -O2 -Xarch_host -Wframe-larger-than=1000 -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=frame-larger
// RUN: gridfold verify %mini -O2 %s | grep '^same.*32 took a variant' | count 2
// Nor do the constructors grow with the kernels: there is only clang's.
// RUN: llvm-readelf -S %t.o | grep 'INIT_ARRAY .* 000008 '
#include "mini_hip.h"
extern "C" int hipMalloc(void *, size_t);

// CHECK: one on gfx90a: values from the host
__global__ void one(unsigned *p, unsigned a) { p[threadX()] = (p[threadX()] + 999) / a; }
// CHECK: two on gfx90a: values from the host
__global__ void two(unsigned *p, unsigned a, unsigned b) { p[threadX()] += threadX() / a % b; }

#define TWICE(x) x x
int main(int count, char **) {
  unsigned *p;
  hipMalloc(&p, 256);
  TWICE(TWICE(TWICE(TWICE(TWICE((one<<<1, 64>>>(p, count + 2), two<<<1, 64>>>(p, count + 4, count + 6));)))))
}
