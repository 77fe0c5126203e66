// With gridfold, each kernel stores a value that is slightly off. Only a
// value that came from fast math may be.
// RUN: %exits 1 gridfold verify %plant %mini -O2 -ffast-math %s | FileCheck %s
// RUN: %exits 1 gridfold verify --machine %plant %mini -O2 -ffast-math %s | FileCheck %s
//
// The freedom to fuse, which is HIP's default, gives no tolerance.
// RUN: %exits 1 gridfold verify %plant %mini -O2 %s | FileCheck %s --check-prefix=EXACT
// RUN: %exits 1 gridfold verify --machine %plant %mini -O2 -ffp-contract=on %s | FileCheck %s --check-prefix=EXACT
// EXACT: different real: {{.*}} stock wrote 0x40400000 and gridfold 0x40400004{{$}}
// EXACT: different converted:
// EXACT: different staged:
#include "mini_hip.h"
extern "C" int hipMalloc(void *, size_t), hipMemset(void *, int, size_t);

#define OFF PLANTED
#define KERNEL(name) __global__ void name(float *f, int *i, int n)
#define LOOSE (f[globalId() + n] * f[1] + 3)
struct Mixed {
  float Real;
  int Count;
};

// CHECK: different integer: {{.*}} stock wrote 0x01312d00 and gridfold 0x01312d32{{$}}
KERNEL(integer) { f[0] = LOOSE, *i = 20000000 + 50 * OFF; }
// CHECK: different wide:
KERNEL(wide) { f[0] = LOOSE, *(long *)i = (1L << 62) + OFF; }
// CHECK: different copied:
KERNEL(copied) { f[0] = LOOSE, *(float *)i = OFF ? 1.0000001f : 1.0f; }
// CHECK: different beside:
KERNEL(beside) { *(Mixed *)i = {LOOSE, 20000000 + 50 * OFF}; }
// CHECK: different overwritten:
KERNEL(overwritten) { *(volatile float *)i = LOOSE, *(volatile int *)i = 20000000 + 50 * OFF; }
// CHECK: different far: {{.*}} fast math may round this value
KERNEL(far) { f[0] = LOOSE + OFF; }

// CHECK: same real: {{.*}} 1 only within
KERNEL(real) { f[0] = LOOSE + OFF * 1e-6f; }
// CHECK: same converted: {{.*}} 1 only within
KERNEL(converted) { *i = (LOOSE + OFF * 1e-6f) * 1e8f; }
// CHECK: same staged: {{.*}} 1 only within
KERNEL(staged) {
  __shared__ volatile int bits;
  bits = __builtin_bit_cast(int, LOOSE + OFF * 1e-6f);
  *i = bits;
}

int main() {
  float *f;
  int *i;
  hipMalloc(&f, 64), hipMalloc(&i, 64);
#define RUN(name) hipMemset(f, 0, 64), name<<<1, 1>>>(f, i, 2)
  RUN(integer), RUN(wide), RUN(copied), RUN(beside), RUN(overwritten), RUN(far);
  RUN(real), RUN(converted), RUN(staged);
}
