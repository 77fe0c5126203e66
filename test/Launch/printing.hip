// The loops inside printf, and its functions that have no name, do not outweigh the kernel's work.
// RUN: gridfold cc --strict --report %t.json %hip -O3 -w -c %s -o %t.o
// RUN: python3 -c 'import json, sys; k = json.load(open(sys.argv[1]))["kernels"][0]["before"]; assert 96 < k["cost"] < 20 * k["instructions"], k' %t.json
#include <hip/hip_runtime.h>

__global__ void audit(const float *rows, int n) {
  float sum = 0;
  for (int i = 0; i < n; ++i)
    sum += rows[threadIdx.x * n + i];
  if (sum < 0)
    printf("row %d of %d adds up to %f, which is below zero\n", int(threadIdx.x), n, sum);
}
