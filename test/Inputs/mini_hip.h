// The few HIP declarations that the tests need. The real headers take a second to parse.
#pragma once
#include <stddef.h>

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __launch_bounds__(n) __attribute__((amdgpu_flat_work_group_size(1, n)))
#define NOINLINE __attribute__((noinline))

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
using hipStream_t = struct ihipStream_t *;
struct hipKernelNodeParams {
  dim3 blockDim;
  void **extra;
  const void *func;
  dim3 gridDim;
  void **kernelParams;
  unsigned sharedMemBytes;
};

extern "C" {
int __hipPushCallConfiguration(dim3 Grid, dim3 Block, size_t Shared = 0, hipStream_t = nullptr);
int hipLaunchKernel(const void *, dim3, dim3, void **, size_t, hipStream_t);
int hipLaunchKernel_spt(const void *, dim3, dim3, void **, size_t, hipStream_t);
int hipFuncSetAttribute(const void *, int, int);
int hipStreamCreate(hipStream_t *);
int hipStreamBeginCapture(hipStream_t, int);
int hipStreamEndCapture(hipStream_t, void **);
int hipGetLastError();
int printf(const char *, ...);
int atoi(const char *);
int sscanf(const char *, const char *, ...);
}

__device__ inline unsigned threadX() { return __builtin_amdgcn_workitem_id_x(); }
__device__ inline unsigned threadY() { return __builtin_amdgcn_workitem_id_y(); }
__device__ inline unsigned blockSizeX() { return __builtin_amdgcn_workgroup_size_x(); }
/// Cheaper with any fact about the launch.
__device__ inline unsigned globalId() {
  return (__builtin_amdgcn_workgroup_id_x() * blockSizeX() + threadX()) /
             __builtin_amdgcn_workgroup_size_y() +
         threadY() + __builtin_amdgcn_workgroup_id_y();
}
