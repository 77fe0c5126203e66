// The usual ranges let LLVM count a loop over the grid. That must not make the variant longer.
// RUN: gridfold cc -v --strict %mini -O3 -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: gridfold verify --machine %mini -O3 %s | FileCheck %s --check-prefix=SAME
#include "mini_hip.h"
extern "C" int hipMalloc(void *, size_t);

// CHECK: number on gfx90a: variant for block 64 x 1 x 1, grid 1..{{.*}}, argument 1 = 0..268435456
// SAME: same number: 3 of 3 launches compared, 3 took a variant
__global__ void number(int *p, int n) {
  const unsigned blocks = *(const unsigned __attribute__((address_space(4))) *)__builtin_amdgcn_implicitarg_ptr();
  for (int i = globalId(); i < n; i += blocks * blockSizeX())
    p[i] = i;
}

template <typename T> NOINLINE T opaque(T value) { return *(volatile T *)&value; }

int main() {
  int *p;
  hipMalloc(&p, 1 << 16);
  for (int n = 1; n < 10000; n *= 37)
    number<<<opaque(3), 64>>>(p, opaque(n));
}
