// The parts of a runtime that the stand-in lacks. A node is launched as it is added, so that the
// stand-in prints its kernel, and a setting prints the kernel that gets it.
#include "mini_hip.h"

extern "C" {
const char *hipKernelNameRefByPtr(const void *);

int hipGraphAddKernelNode(void **, void *, void **, size_t, const hipKernelNodeParams *p) {
  return p ? hipLaunchKernel(p->func, p->gridDim, p->blockDim, p->kernelParams, p->sharedMemBytes, nullptr) : 1;
}

int hipFuncSetAttribute(const void *kernel, int which, int value) {
  printf("attribute %d = %d for %s\n", which, value, hipKernelNameRefByPtr(kernel));
  return 0;
}
int hipFuncSetCacheConfig(const void *kernel, int value) {
  printf("cache %d for %s\n", value, hipKernelNameRefByPtr(kernel));
  return 0;
}
}
