#include <hip/hip_runtime.h>
#include <cassert>
__global__ void fill(float *o) { o[threadIdx.x] = 1; }

__device__ void check(int i, int n) { assert(i < n); }
__device__ float at(const float *p, int i, int n) { check(i, n); return p[i]; }
__global__ void gather(float *o, const float *p, const int *ix, int n) { *o = at(p, *ix, n); }
