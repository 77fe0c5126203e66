// Guards that differ only in their constants share their code, and each keeps its own constants.
// RUN: gridfold cc --strict %mini -O2 %s %standin -o %t && %t | FileCheck %s
// RUN: llvm-nm %t | grep ' gridfold.pick' | count 2
// RUN: gridfold verify %mini -O2 %s | grep '^same.* 1 took a variant' | count 3
// One loop registers the kernels and their variants.
// RUN: llvm-objdump -d --disassemble-symbols=__hip_module_ctor %t | grep __hipRegisterFunction | count 1
#include "mini_hip.h"
extern "C" {
int hipMalloc(void *, size_t);
__global__ void one(unsigned *p, unsigned a) { p[threadX()] = (p[threadX()] + 999) / (a + 3); }
__global__ void two(unsigned *p, unsigned a) { p[threadX()] = (p[threadX()] + 999) / (a + 5); }
__global__ void other(unsigned *p, unsigned a) { p[threadX()] = (p[threadX()] + 999) / (a ^ 5); }
}

void (*volatile kernels[])(unsigned *, unsigned) = {one, two};

int main(int count, char **) {
  unsigned *p;
  hipMalloc(&p, 512);
  // CHECK:      launch one.gridfold.1 {{.*}}block=64,
  // CHECK-NEXT: launch two.gridfold.1 {{.*}}block=32,
  // CHECK-NEXT: launch other.gridfold.1 {{.*}}block=16,
  one<<<1, 64>>>(p, count);
  two<<<1, 32>>>(p, count);
  other<<<1, 16>>>(p, count);
  // CHECK-NEXT: launch one module{{.*}}block=32,
  // CHECK-NEXT: launch two module{{.*}}block=64,
  kernels[0]<<<1, 32>>>(p, count);
  kernels[1]<<<1, 64>>>(p, count);
}
