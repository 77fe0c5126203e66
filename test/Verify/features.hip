// Each kernel checks its own result, so this tests the executor as well as the comparison.
// RUN: gridfold verify %hip -O2 -w %s -- first second 2>%t.err | FileCheck %s
// RUN: FileCheck %s --check-prefix=ASSERT < %t.err
// RUN: gridfold verify --machine %hip -O2 -w %s -- first second 2>%t.err | grep -v "[0-9] took the\|^In all" | FileCheck %s
// RUN: FileCheck %s --check-prefix=ASSERT < %t.err
#include <hip/hip_runtime.h>

#include <cassert>
#include <cmath>
#include <cstdio>

__constant__ int Weights[4];
__device__ int Total = 5;
struct Pair {
  char Tag;
  double Value;
};

__global__ void mirror(int *p) {
  __shared__ int fixed[128];
  extern __shared__ int dynamic[];
  const unsigned i = threadIdx.y * blockDim.x + threadIdx.x;
  fixed[i] = i;
  dynamic[i] = 1000 * blockIdx.x;
  __syncthreads();
  p[blockIdx.x * 128 + i] = fixed[127 - i] + dynamic[(i + 1) % 128];
}

__global__ void waves(int *p) {
  int sum = threadIdx.x;
  for (int step = 32; step != 0; step /= 2)
    sum += __shfl_xor(sum, step);
  int first = 0;
  if (threadIdx.x % 64 >= 10)
    first = __builtin_amdgcn_readfirstlane(threadIdx.x) + __popcll(__ballot(threadIdx.x % 2));
  p[threadIdx.x] = sum * 1000 + first + __popcll(__ballot(1));
}

__global__ void globals(Pair pair) { atomicAdd(&Total, Weights[threadIdx.x] + pair.Tag + pair.Value); }

__global__ void math(double *p) {
  p[0] = sinf(p[0]) + pow(p[1], 2.5) + expf(p[1]) + rsqrt(p[1]) + cos(p[1]);
  printf("%s %5.2f %d %lu%%\n", "device", p[1], -3, 1UL << 40);
}

// The lanes that skip the branch must not run ahead into the call.
__device__ __attribute__((noinline)) int voters() { return __popcll(__ballot(1)); }
__global__ void calls(int *p) {
  if (threadIdx.x % 2)
    printf("lane %d of %d%s\n", int(threadIdx.x), int(__popcll(__ballot(1))), ", in a message that fills more than one packet of the hostcall");
  p[threadIdx.x] = voters();
}

__global__ void fails(int n) { assert(n == 0); }

int main(int argc, char **argv) {
  // CHECK: arguments first second
  std::printf("arguments %s %s\n", argv[1], argv[2]);
  int *p;
  hipMallocManaged(&p, 256 * sizeof(int));

  // CHECK-NEXT: mirror 127 1000
  mirror<<<2, dim3(32, 4), 512>>>(p);
  std::printf("mirror %d %d\n", p[0], p[255]);

  // CHECK-NEXT: waves 2016064 2016101 6112165
  waves<<<1, 128>>>(p);
  std::printf("waves %d %d %d\n", p[9], p[10], p[127]);

  // CHECK-NEXT: globals 135
  int weights[] = {1, 2, 3, 4}, total;
  hipMemcpyToSymbol(HIP_SYMBOL(Weights), weights, sizeof weights);
  globals<<<1, 4>>>({10, 20});
  hipMemcpyFromSymbol(&total, HIP_SYMBOL(Total), sizeof total);
  std::printf("globals %d\n", total);

  // CHECK-NEXT: device 4.00 -3 1099511627776%
  // CHECK-NEXT: math 1
  auto *d = reinterpret_cast<double *>(p);
  d[0] = 1, d[1] = 4;
  math<<<1, 1>>>(d);
  std::printf("math %d\n", std::abs(d[0] - (std::sin(1) + 32 + std::exp(4) + 0.5 + std::cos(4))) < 1e-4);

  // CHECK-NEXT: lane 1 of 2, in a message that fills more than one packet of the hostcall
  // CHECK-NEXT: lane 3 of 2, in a message
  // CHECK-NEXT: voters 4 4
  calls<<<1, 4>>>(p);
  std::printf("voters %d %d\n", p[0], p[1]);

  // ASSERT: Device-side assertion `n == 0' failed
  // ASSERT-NOT: assertion
  fails<<<1, 1>>>(argc);
}
// CHECK: same mirror: 1 of 1 launches compared, 1 took a variant
// CHECK: same fails:
// CHECK-NEXT: Verdict: same
