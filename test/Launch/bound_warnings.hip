// Only a launch that certainly breaks a bound is warned about: once, at any level, and never as an error.
// RUN: gridfold cc --strict %mini -O2 -Werror --offload-arch=gfx1100 -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=warning
// RUN: gridfold cc --strict %mini -O0 -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=warning
#include "mini_hip.h"

__global__ void __launch_bounds__(64) small(int *p) { p[globalId()] = 1; }
__global__ void any(int *p) { p[globalId()] = 1; }
__global__ __attribute__((amdgpu_max_num_work_groups(8))) void few(int *p) { p[globalId()] = 1; }

int Setting = 128;
NOINLINE static void checked(int *p, int size) {
  if (size <= 64)
    small<<<1, size>>>(p);
}

void run(int *p, bool large, unsigned rows) {
  // CHECK: bound_warnings.hip:[[#@LINE+1]]: warning: kernel 'small' is launched with 65 threads in a block, but its bound is 64
  small<<<1, 65>>>(p);
  // CHECK: bound_warnings.hip:[[#@LINE+1]]: warning: kernel 'any' is launched with 2048 threads in a block, but its bound is 1024
  any<<<1, dim3(64, 32)>>>(p);
  // CHECK: bound_warnings.hip:[[#@LINE+1]]: warning: kernel 'few' is launched with 9 blocks in x, but its bound is 8
  few<<<9, 64>>>(p);
  // CHECK: bound_warnings.hip:[[#@LINE+1]]: warning: kernel 'small' is launched with at least 128 threads
  small<<<1, dim3(128, rows)>>>(p);

  small<<<1, 64>>>(p);
  small<<<1, large ? 128 : 32>>>(p);
  small<<<1, Setting>>>(p);
  checked(p, 128);
  checked(p, 32);
}
