// A launch that the real runtime refuses returns the real status here too, and is a finding.
// RUN: %exits 1 gridfold verify %mini -O2 %s > %t.out
// RUN: FileCheck %s --check-prefixes=CHECK,VERIFY -DTALL=0 < %t.out
// RUN: %mini -O2 %s %standin -o %t && env GRIDFOLD_QUIET=1 %t | FileCheck %s -DTALL=0
// RUN: %mini -O2 --no-offload-arch=all --offload-arch=gfx1201 --offload-compress %s %standin -o %t
// RUN: env GRIDFOLD_QUIET=1 %t | FileCheck %s -DTALL=9
#include "mini_hip.h"
extern "C" int hipMalloc(void *, size_t);

template <int> __global__ void any(int *p) { *p = 1; }
__global__ void __launch_bounds__(64) bounded(int *p) { *p = 1; }
__global__ void staged(int *p) {
  __shared__ volatile int fixed[15 * 1024];
  fixed[threadX()] = *p;
}
#define TRY(what, ...) __VA_ARGS__(p), printf(what " %d\n", hipGetLastError())

int main() {
  int *p;
  hipMalloc(&p, 4);
  // CHECK: fits 0
  // CHECK-NEXT: lds 1
  TRY("fits", staged<<<1, 64, 4096>>>), TRY("lds", staged<<<1, 64, 4097>>>);
  // CHECK-NEXT: fits 0
  // CHECK-NEXT: bound 719
  TRY("fits", bounded<<<1, dim3(32, 2)>>>), TRY("bound", bounded<<<1, dim3(32, 4)>>>);
  // CHECK-NEXT: grid 9
  // CHECK-NEXT: block 9
  TRY("grid", any<0><<<dim3(1, 0), 1>>>), TRY("block", any<1><<<1, 0>>>);
  // CHECK-NEXT: large 9
  // CHECK-NEXT: wide 9
  TRY("large", any<2><<<1, 1025>>>), TRY("wide", any<3><<<1 << 24, 256>>>);
  // CHECK-NEXT: tall [[TALL]]
  TRY("tall", any<4><<<dim3(1, 65537), 1>>>);
}
// VERIFY: refused staged: 61440 bytes of static and 4097 of dynamic LDS are more than the 65536
// VERIFY: refused bounded: the block has 128 threads, and the kernel allows 64
// VERIFY-NEXT: in launch 2, grid 1 x 1 x 1, block 32 x 4 x 1
// VERIFY: refused any<0>: the grid is empty
// VERIFY: refused any<1>: the block is empty
// VERIFY: refused any<2>: the block has 1025 threads
// VERIFY: refused any<3>: the grid has 4294967296 threads in x
// VERIFY: same any<4>:
// VERIFY: Verdict: refused
