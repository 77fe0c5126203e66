// What a variant folds, pins or hides, each beside a near miss that it must leave as it is.
// RUN: gridfold cc --strict --min-gain 0 %mini -O3 -c %s -o %t.o && %code %t.o | FileCheck %s
//
// RUN: %mini -O3 --offload-device-only -Xclang -disable-llvm-passes -emit-llvm -S %s -o %t.ll
// RUN: echo '{"version": 1, "kernels": [{"name": "wraps", "launches": [{"block": 64}]}, {"name": "indexes", "launches": [{"block": 64}]}, \
// RUN:   {"name": "negates", "launches": [{"block": 64, "arguments": {"1": 1}}]}, {"name": "subtracts", "launches": [{"block": 64, "arguments": {"1": 1}}]}, \
// RUN:   {"name": "byRow", "launches": [{"block": 64}]}, {"name": "byColumn", "launches": [{"block": 64}]}]}' > %t.json
// RUN: gridfold opt %t.ll --facts %t.json -O3 -S -o - 2>&1 | FileCheck %s --check-prefix=IR --implicit-check-not='left alone'
#include "mini_hip.h"

#define KERNEL extern "C" __global__ void

// CHECK-LABEL: <byFour.gridfold.1>:
// CHECK-NOT: v_div_fixup
// CHECK: v_mul_f32
// CHECK-NOT: v_div_fixup
KERNEL byFour(float *p, float by) { p[globalId()] /= by; }
// CHECK-LABEL: <byThree.gridfold.1>:
// CHECK: v_div_fixup
KERNEL byThree(float *p, float by) { p[globalId()] /= by; }

// CHECK-LABEL: <normal.gridfold.1>:
// CHECK: 0x41700000
KERNEL normal(float *p, float a, float b) { p[globalId()] = a * b; }
// CHECK-LABEL: <denormal.gridfold.1>:
// CHECK: v_mul_f32
KERNEL denormal(float *p, float a, float b) { p[globalId()] = a * b; }

// CHECK-LABEL: <inRange.gridfold.1>:
// CHECK-NOT: v_cvt_i32_f32
// CHECK: global_store
KERNEL inRange(int *p, float a) { p[globalId()] = a; }
// CHECK-LABEL: <outOfRange.gridfold.1>:
// CHECK: v_cvt_i32_f32
KERNEL outOfRange(int *p, float a) { p[globalId()] = a; }

// CHECK-LABEL: <fused.gridfold.1>:
// CHECK: v_fma
KERNEL fused(float *p, float a) { p[globalId()] += a * p[0]; }
// The branch that kept stock's product from its sum is gone.
// CHECK-LABEL: <unfused.gridfold.1>:
// CHECK-NOT: v_fma
// CHECK: v_add_f32
KERNEL unfused(float *p, float a, int adds) {
  const float x = p[1] = a * p[0];
  if (adds)
    p[globalId() + 2] += x;
}

// A divisor that is not zero is shown to LLVM.
// CHECK-LABEL: <byEight.gridfold.1>:
// CHECK: v_lshrrev_b32{{.*}}, 3,
KERNEL byEight(unsigned *p, unsigned n) { p[globalId()] /= n; }

// IR-LABEL: define {{.*}} @wraps(
// IR: = mul i32
KERNEL wraps(int *p, int k, int n) { p[globalId()] = n * k; }
// IR-LABEL: define {{.*}} @indexes(
// IR: = mul nsw i32
KERNEL indexes(int *p, int k, int n) { p[n * k] = globalId(); }

// IR-LABEL: define {{.*}} @negates(
// IR: softwqm
KERNEL negates(float *p, int n) {
  float x = p[0];
  if (n)
    x = 0 - x;
  p[globalId()] = x * p[1];
}
// IR-LABEL: define {{.*}} @subtracts(
// IR-NOT: softwqm
KERNEL subtracts(float *p, int n) {
  float x = p[0];
  if (n)
    x = 2 - x;
  p[globalId()] = x * p[1];
}

#define ADD(to) __hip_atomic_fetch_add(to, p[globalId()], __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP)
// The address of the first becomes uniform, and that of the second does not.
// IR-LABEL: define {{.*}} @byRow(
// IR: asm "", "=v,0"
KERNEL byRow(float *p) { ADD(p + threadY()); }
// IR-LABEL: define {{.*}} @byColumn(
// IR-NOT: asm
// IR: ret void
KERNEL byColumn(float *p) { ADD(p + threadX()); }

void run(float *p, int *q) {
  byFour<<<4, 64>>>(p, 4), byThree<<<4, 64>>>(p, 3);
  normal<<<4, 64>>>(p, 3, 5), denormal<<<4, 64>>>(p, 0x1p-100f, 0x1p-30f);
  inRange<<<4, 64>>>(q, 7.5f), outOfRange<<<4, 64>>>(q, 1e10f);
  fused<<<4, 64>>>(p, 3), unfused<<<4, 64>>>(p, 3, 1), byEight<<<4, 64>>>((unsigned *)q, 8);
}
