#include "mini_hip.h"
__device__ __attribute__((always_inline)) inline void work(float *p, int n) {
  float v[140];
  for (int i = 0; i < 140; ++i)
    v[i] = p[i];
  for (int s = 0; s < n; ++s)
#pragma unroll
    for (int i = 0; i < 140; ++i)
      v[i] = v[i] * v[(i + 7) % 140] + 1;
#pragma unroll
  for (int i = 0; i < 140; ++i)
    p[i] = v[i];
}
__global__ void unbounded(float *p, int n) { work(p + threadX() * 140, n); }
__global__ __launch_bounds__(256) void bounded(float *p, int n) { work(p + threadX() * 140, n); }
