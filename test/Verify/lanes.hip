// Each line is worked out from the instruction set's description of the pattern.
// RUN: gridfold verify %mini -O2 %s | FileCheck %s
// RUN: gridfold verify --machine %mini -O2 %s | FileCheck %s
#include "mini_hip.h"
extern "C" int hipMalloc(void *, size_t);

#define DPP(control, rows, banks, zero) __builtin_amdgcn_update_dpp(-1, x, control, rows, banks, zero)
__global__ void moves(int (*out)[64]) {
  const int x = 100 + threadX();
  const int all[] = {DPP(0xb1, 15, 15, false),  DPP(0x112, 15, 15, false), DPP(0x112, 15, 15, true),
                     DPP(0x142, 10, 15, false), DPP(0x143, 12, 15, false), DPP(0x121, 15, 1, false),
                     __builtin_amdgcn_ds_swizzle(x, 0x1e0)};
  for (int i = 0; i < 7; ++i)
    out[i][threadX()] = all[i];
  out[7][threadX()] = x % 2 ? DPP(0x111, 15, 15, false) : 7;
}

int main() {
  int (*p)[64];
  hipMalloc(&p, 8 * sizeof *p);
  moves<<<1, 64>>>(p);
  for (int i = 0; i < 8; ++i)
    printf("%d: %d %d %d %d %d\n", i, p[i][0], p[i][5], p[i][17], p[i][34], p[i][63]);
}
// CHECK: 0: 101 104 116 135 162
// CHECK: 1: -1 103 -1 132 161
// CHECK: 2: 0 103 0 132 161
// CHECK: 3: -1 -1 115 -1 147
// CHECK: 4: -1 -1 -1 131 131
// CHECK: 5: 115 -1 116 133 -1
// CHECK: 6: 115 115 115 147 147
// A lane that is switched off is no source.
// CHECK: 7: 7 -1 -1 7 -1
// CHECK: Verdict: same
