// A launch takes its variant however the handle gets there, and the report says which sites can.
// RUN: gridfold cc --strict -v --report %t.json %mini -O2 %s %standin -o %t 2>&1 | FileCheck %s --check-prefix=WHY
// RUN: %t | FileCheck %s
// RUN: python3 -c 'import json, sys; [print(k["name"], k["figures"], [s["line"] for s in k.get("reached_from", [])]) \
// RUN:   for k in json.load(sys.stdin)["kernels"]]' < %t.json | FileCheck %s --check-prefix=JSON
//
// No architecture holds a copy that no launch can take.
// RUN: gridfold cc --strict --no-wide %mini -O2 --offload-arch=gfx1030 --offload-arch=gfx908 -c %s -o %t.o
// RUN: llvm-objcopy -O binary -j .hip_fatbin %t.o %t.fatbin
// RUN: grep -ao '[a-z]*.gridfold.1' %t.fatbin | sort -u | FileCheck %s --check-prefix=BUILT --implicit-check-not=gridfold
// BUILT: first.gridfold.1
// BUILT: second.gridfold.1
#include "mini_hip.h"

extern "C" __global__ void first(int *p) { p[globalId()] = 1; }
extern "C" __global__ void second(int *p) { p[globalId()] = 2; }
extern "C" __global__ void indifferent(int *p) { *p = 3; }

NOINLINE void submit(const void *kernel, unsigned threads, void **arguments) {
  hipLaunchKernel(kernel, dim3(4), dim3(threads), arguments, 0, nullptr);
}

const void *volatile opaque = (const void *)second;
volatile unsigned threads = 128;

int main() {
  int *p = nullptr;
  void *arguments[] = {&p};
  // WHY:      first on gfx90a: variant for block 256 x 1 x 1
  // WHY-NEXT: first on gfx90a: reached from {{.*}}reach.hip:[[# @LINE + 4]]{{$}}
  // JSON: first output []
  // JSON: first.gridfold.1 output {{\[}}[[# @LINE + 2]]]
  // CHECK: launch first.gridfold.1 module
  submit((const void *)first, 256, arguments);
  // CHECK-NEXT: launch second.gridfold.1 module
  submit((const void *)second, 64, arguments);
  // CHECK-NEXT: launch indifferent module
  submit((const void *)indifferent, 64, arguments);
  // CHECK-NEXT: launch second module
  submit(opaque, threads, arguments);
  // CHECK-NEXT: launch second.gridfold.1 module
  submit(opaque, threads / 2, arguments);
}
