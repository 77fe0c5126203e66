// An acquire does not invalidate the scalar cache, so a read after it must not move there when a
// variant finds its address uniform.
// RUN: gridfold cc --strict --min-gain 0 %mini -O3 -c %s -o %t.o
// RUN: %code %t.o --disassemble-symbols=afterFence.gridfold.1 | FileCheck %s
// RUN: %code %t.o --disassemble-symbols=afterLoad.gridfold.1 | FileCheck %s
// CHECK: buffer_wbinvl1_vol
// CHECK-NOT: s_load_dword s
// CHECK: global_load_dword
// CHECK-NOT: s_load_dword s
//
// RUN: %code %t.o --disassemble-symbols=afterBarrier.gridfold.1 | FileCheck %s --check-prefix=SCALAR
// SCALAR-NOT: global_load
// SCALAR: global_store
#include "mini_hip.h"

#define KERNEL extern "C" __global__ void

__device__ int table[16], flag;

KERNEL afterFence(int *out) {
  while (__hip_atomic_fetch_add(&flag, 2, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT) % 2 == 0) {}
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
  out[globalId()] = table[threadY()];
}

// `__restrict__` says nothing of what other blocks write through the same pointer.
KERNEL afterLoad(int *out, int *__restrict__ data) {
  while (__hip_atomic_load(&flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT) != 1) {}
  out[globalId()] = data[threadY()];
}

// Near miss: a fence within the block shows nothing that other blocks wrote.
KERNEL afterBarrier(int *out) {
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  out[globalId()] = table[threadY()];
}

void run(int *p) {
  afterFence<<<8, dim3(64, 4)>>>(p), afterLoad<<<8, 64>>>(p, p), afterBarrier<<<8, dim3(64, 4)>>>(p);
}
