// Each of the runtime's ways to launch takes a variant, and each setting reaches it.
// RUN: %mini -O2 -fPIC -shared %S/../Inputs/graphs.hip %standin -o %t.so
// RUN: gridfold cc --strict -v %mini -O2 %s -x none %t.so %standin -o %t 2>&1 | FileCheck %s --check-prefix=WHY
// RUN: %t | FileCheck %s
//
// GRIDFOLD_VARIANTS=0 turns all of that off. It is read once, and no other value counts.
// RUN: env GRIDFOLD_VARIANTS=0 %t | grep ^launch > %t.off && test $(wc -l < %t.off) = 14 && not grep gridfold %t.off
// RUN: env GRIDFOLD_VARIANTS=1 %t | FileCheck %s
// RUN: env GRIDFOLD_VARIANTS=00 %t | FileCheck %s
// RUN: env GRIDFOLD_VARIANTS= %t | FileCheck %s
#include "mini_hip.h"

struct Attribute { int id, padding; char value[64]; };
struct Config { dim3 grid, block; size_t lds; hipStream_t stream; Attribute *attributes; unsigned count; };
extern "C" {
int hipLaunchCooperativeKernel(const void *, dim3, dim3, void **, unsigned, hipStream_t);
int hipLaunchKernelExC(const Config *, const void *, void **);
int hipExtLaunchKernel(const void *, dim3, dim3, void **, size_t, hipStream_t, void *, void *, int);
int hipFuncSetCacheConfig(const void *, int);
int hipOccupancyMaxPotentialBlockSize(int *, int *, const void *, size_t, int);
int setenv(const char *, const char *, int);

__global__ void ext(int *p) { p[globalId()] = 1; }
__global__ void together(int *p) { p[globalId()] = 2; }
__global__ void configured(int *p) { p[globalId()] = 3; }
__global__ void plain(int *p) { p[globalId()] = 4; }
__global__ void dynamic(int *p) { p[globalId()] = 5; }
}

// With a known block, LLVM moves this array to LDS, so fewer blocks are resident.
struct Pair { int key; float weight; };
template <int> __attribute__((amdgpu_waves_per_eu(1, 2))) __global__ void tally(const unsigned *in, int *out, int n) {
  Pair bins[8];
#pragma nounroll
  for (int i = 0; i < n; ++i)
    bins[in[i] / blockSizeX() % blockSizeX()].key = i;
  out[threadX()] = bins[in[threadX()]].key + bins[in[threadX() + 256]].weight;
}
const void *volatile opaque[] = {(void *)tally<1>, (void *)dynamic};

int main(int argc, char **) {
  int *p = nullptr;
  void *arguments[] = {&p, &p, &argc};
  // CHECK: launch ext.gridfold.1 module
  hipExtLaunchKernel((void *)ext, 4, 64, arguments, 0, nullptr, nullptr, nullptr, 0);
  setenv("GRIDFOLD_VARIANTS", "0", 1);
  // CHECK-NEXT: launch together.gridfold.1 module
  hipLaunchCooperativeKernel((void *)together, 4, 64, arguments, 0, nullptr);

  // The runtime refuses a grid that the original has no room for, although a variant may have.
  // CHECK-NEXT: launch together.gridfold.1 module
  // CHECK-NEXT: launch together module
  // CHECK-NEXT: launch together.gridfold.1 module
  int most, block;
  hipOccupancyMaxPotentialBlockSize(&most, &block, (void *)together, 0, 64);
  hipLaunchCooperativeKernel((void *)together, most, 64, arguments, 0, nullptr);
  hipLaunchCooperativeKernel((void *)together, most + 1, 64, arguments, 0, nullptr);
  hipLaunchKernel((void *)together, most + 1, 64, arguments, 0, nullptr);

  // CHECK-NEXT: launch configured.gridfold.1 module
  Config config{4, 128};
  hipLaunchKernelExC(&config, (void *)configured, arguments);
  // CHECK-NEXT: launch configured.gridfold.1 module
  Attribute cooperative{2}, clusters{4};
  Config withOne{4, 128, 0, nullptr, &cooperative, 1};
  hipLaunchKernelExC(&withOne, (void *)configured, arguments);
  // CHECK-NEXT: launch configured module
  withOne.attributes = &clusters;
  hipLaunchKernelExC(&withOne, (void *)configured, arguments);
  // CHECK-NEXT: without a configuration: 1
  const Config *volatile none = nullptr;
  printf("without a configuration: %d\n", hipLaunchKernelExC(none, opaque[1], arguments));

  // WHY-DAG: tally<0> on gfx90a: variant declined: {{.*}}its blocks may wait for each other
  // CHECK-NEXT: launch _Z5tallyILi0EEvPKjPii module
  hipLaunchCooperativeKernel((void *)tally<0>, 4, 256, arguments, 0, nullptr);
  // CHECK-NEXT: launch _Z5tallyILi1EEvPKjPii.gridfold.1 module
  // CHECK-NEXT: launch _Z5tallyILi1EEvPKjPii module
  // CHECK-NEXT: launch _Z5tallyILi1EEvPKjPii.gridfold.1 module
  tally<1><<<4, 256>>>(nullptr, nullptr, argc);
  hipLaunchCooperativeKernel(opaque[0], 4, 256, arguments, 0, nullptr);
  hipLaunchKernel(opaque[0], 4, 256, arguments, 0, nullptr);

  // A variant that gets no dynamic LDS is not given a limit for it, which it might refuse.
  // CHECK-NEXT: attribute 8 = 65536 for plain{{$}}
  // CHECK-NEXT: attribute 9 = 50 for plain.gridfold.1
  // CHECK-NEXT: attribute 9 = 50 for plain{{$}}
  // CHECK-NEXT: cache 2 for plain.gridfold.1
  // CHECK-NEXT: cache 2 for plain{{$}}
  // CHECK-NEXT: launch plain.gridfold.1 module
  hipFuncSetAttribute((void *)plain, 8, 65536);
  hipFuncSetAttribute((void *)plain, 9, 50);
  hipFuncSetCacheConfig((void *)plain, 2);
  plain<<<4, 64>>>(p);
  // CHECK-NEXT: attribute 8 = 60000 for dynamic.gridfold.1
  // CHECK-NEXT: attribute 8 = 60000 for dynamic{{$}}
  // CHECK-NEXT: launch dynamic.gridfold.1 module
  hipFuncSetAttribute(opaque[1], 8, 60000);
  dynamic<<<4, 64, 60000>>>(p);
}
