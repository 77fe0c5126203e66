// gfx90a. An assert two inlined helpers deep makes `gather` need the hostcall buffer; `fill` does not.
// Right: `gather` keeps the buffer, and a report gives the path gather -> at -> check -> assert with lines.
//
// RUN: %hip -O3 --cuda-device-only -S %s -fpass-plugin=%plugin -o - | FileCheck %s
// CHECK: hidden_hostcall_buffer
// CHECK: .name: _Z6gather
// CHECK-NOT: hidden_hostcall_buffer
// CHECK: .name: _Z4fill

#include <hip/hip_runtime.h>
#include <cassert>
__device__ void check(int i, int n) { assert(i < n); }
__device__ float at(const float *p, int i, int n) { check(i, n); return p[i]; }
__global__ void gather(float *o, const float *p, const int *ix, int n) { o[threadIdx.x] = at(p, ix[threadIdx.x], n); }
__global__ void fill(float *o) { o[threadIdx.x] = 1; }
