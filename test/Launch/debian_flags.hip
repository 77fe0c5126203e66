// The flags that gridfold adds for Debian 12's packages link all that their math library refers to.
// RUN: gridfold verify --machine clang++ --rocm-path=/usr --offload-arch=gfx90a -O2 -w %s | FileCheck %s
// CHECK: root 1.5
// CHECK: Verdict: same
#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void root(float *p) {
  __syncthreads();
  p[threadIdx.x] = powf(p[threadIdx.x], p[threadIdx.x] - 1.75f);
}

int main() {
  float *p, value = 2.25f;
  hipMalloc(&p, sizeof value);
  hipMemcpy(p, &value, sizeof value, hipMemcpyHostToDevice);
  root<<<1, 1>>>(p);
  hipMemcpy(&value, p, sizeof value, hipMemcpyDeviceToHost);
  printf("root %g\n", value);
}
