// The stand-in has no HIP header, so this holds its layouts and numbers against the real ones.
// RUN: gridfold verify %hip -O2 -w -fgpu-default-stream=per-thread -DHIP_API_PER_THREAD_DEFAULT_STREAM %s | FileCheck %s
#include <hip/hip_runtime.h>

#include <cstdio>

__device__ int Base;
__global__ void __launch_bounds__(256) staged(int *p) {
  __shared__ volatile int tile[4096];
  tile[threadIdx.x] = Base;
  p[threadIdx.x] += tile[threadIdx.x];
}

#define AGREE(field, name)                                                                         \
  if (int value = 0; hipDeviceGetAttribute(&value, hipDeviceAttribute##name, 0) != hipSuccess ||   \
                     value == 0 || value != device.field)                                          \
  std::printf("wrong " #name "\n")

int main() {
  hipDeviceProp_t device;
  hipGetDeviceProperties(&device, 0);
  // CHECK-NOT: wrong
  AGREE(major, ComputeCapabilityMajor);
  AGREE(warpSize, WarpSize);
  AGREE(totalConstMem, TotalConstantMemory);
  AGREE(sharedMemPerBlock, MaxSharedMemoryPerBlock);
  AGREE(maxSharedMemoryPerMultiProcessor, MaxSharedMemoryPerMultiprocessor);
  AGREE(regsPerBlock, MaxRegistersPerBlock);
  AGREE(l2CacheSize, L2CacheSize);
  AGREE(maxThreadsPerBlock, MaxThreadsPerBlock);
  AGREE(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor);
  AGREE(multiProcessorCount, MultiprocessorCount);
  AGREE(clockRate, ClockRate);
  AGREE(memoryClockRate, MemoryClockRate);
  AGREE(memoryBusWidth, MemoryBusWidth);
  AGREE(canMapHostMemory, CanMapHostMemory);
  AGREE(managedMemory, ManagedMemory);
  AGREE(concurrentKernels, ConcurrentKernels);
  AGREE(maxThreadsDim[2], MaxBlockDimZ);
  AGREE(maxGridSize[1], MaxGridDimY);
  // CHECK: atomics 1, integrated 0, stack 1024
  int atomics = -1, integrated = -1;
  size_t stack = 0;
  hipDeviceGetAttribute(&atomics, hipDeviceAttributeHostNativeAtomicSupported, 0);
  hipDeviceGetAttribute(&integrated, hipDeviceAttributeIntegrated, 0);
  hipDeviceGetLimit(&stack, hipLimit_t(0));
  std::printf("atomics %d, integrated %d, stack %zu\n", atomics, integrated, stack);
  // CHECK: gfx90a 64 65536 8
  std::printf("%s %d %zu %zu\n", device.gcnArchName, device.warpSize, device.sharedMemPerBlock,
              device.totalGlobalMem >> 30);

  // CHECK-NEXT: device 0 8 gridfol 0000:00:00.0, errors 101 1 101
  hipDevice_t handle = -1;
  size_t total = 0;
  char name[8], bus[13];
  hipDeviceGet(&handle, 0);
  hipDeviceTotalMem(&total, handle);
  hipDeviceGetName(name, sizeof name, handle);
  const int errors[] = {hipDeviceGet(&handle, 1), hipDeviceGetPCIBusId(bus, 12, 0),
                        hipDeviceEnablePeerAccess(0, 0)};
  hipDeviceGetPCIBusId(bus, sizeof bus, 0);
  hipGetLastError();
  std::printf("device %d %zu %s %s, errors %d %d %d\n", handle, total >> 30, name, bus, errors[0],
              errors[1], errors[2]);

  // CHECK-NEXT: kernel 256 16384 49152
  hipFuncAttributes kernel;
  hipFuncGetAttributes(&kernel, (void *)staged);
  std::printf("kernel %d %zu %d\n", kernel.maxThreadsPerBlock, kernel.sharedSizeBytes,
              kernel.maxDynamicSharedSizeBytes);

  // Four tiles fit in a compute unit's LDS.
  // CHECK-NEXT: occupancy 4 2 0, best 16 x 256
  int n[5];
  hipOccupancyMaxActiveBlocksPerMultiprocessor(n, staged, 64, 0);
  hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(n + 1, staged, 64, 16384, 0);
  hipOccupancyMaxActiveBlocksPerMultiprocessor(n + 2, staged, 64, 65536);
  hipOccupancyMaxPotentialBlockSize(n + 3, n + 4, staged);
  std::printf("occupancy %d %d %d, best %d x %d\n", n[0], n[1], n[2], n[3], n[4]);

  // CHECK-NEXT: sum 15 hipSuccess
  int *p, five = 5, sum;
  void *arguments[] = {&p};
  hipMallocAsync((void **)&p, 1024, nullptr);
  hipMemset(p, 0, 1024);
  hipMemcpyToSymbol((const void *)&Base, &five, sizeof five, 0, hipMemcpyHostToDevice);
  staged<<<1, 64>>>(p);
  hipLaunchCooperativeKernel((const void *)staged, 1, 64, arguments, 0, nullptr);
#if HIP_VERSION_MAJOR >= 7
  hipLaunchConfig_t config{1, 64};
  hipLaunchKernelExC(&config, (void *)staged, arguments);
#else
  hipExtLaunchKernel((void *)staged, 1, 64, arguments, 0, nullptr, nullptr, nullptr, 0);
#endif
  hipStreamSynchronize(nullptr);
  hipMemcpy(&sum, p, sizeof sum, hipMemcpyDeviceToHost);
  std::printf("sum %d %s\n", sum, hipGetErrorName(hipGetLastError()));
}
// CHECK: same staged: 3 of 3 launches compared
