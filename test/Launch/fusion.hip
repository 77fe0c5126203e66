// With -ffp-contract=fast the back end fuses what the IR does not allow it to. A trial must do the
// same, or the report would give gridfold the credit.
// RUN: gridfold cc --strict --report - %mini -O2 -ffp-contract=fast -c %s -o %t.o | FileCheck %s
// RUN: gridfold cc --strict --report - %mini -O2 -c %s -o %t.o | FileCheck %s
// CHECK: {{^}}unfused {{[^>]*}} same
#include "mini_hip.h"

__global__ void unfused(double *p) {
#pragma clang fp contract(off)
  double v = p[threadX()];
#pragma unroll
  for (int i = 0; i < 20; ++i)
    v = v * v + 1;
  p[threadX()] = v;
}
