// A promise is weighed at a launch that keeps it, however long its loops then are.
// RUN: %mini -O3 --offload-device-only -emit-llvm -S %s -o %t.ll
// RUN: echo '{"version": 1, "kernels": [{"name": "k", "launches": [{"block": 64, "arguments": {"1": 100000, "2": 1e10}}]}]}' > %t.json
// RUN: gridfold opt %t.ll --facts %t.json -O3 -S -o - 2>&1 | FileCheck %s --implicit-check-not='left alone'
// CHECK: define {{.*}} @k({{.*}} !reqd_work_group_size
// The conversion is out of range, and is still left to the GPU.
// CHECK: fptosi
#include "mini_hip.h"

extern "C" __global__ void k(int *p, int n, float a) {
  for (int i = 0; i < n; ++i)
    p[globalId() + i / n] += int(a) * p[i];
}
