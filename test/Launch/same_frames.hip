// Guards change no frame of the program, and their own functions draw no warning. With a limit of
// one byte, clang gives the size of every frame.
// RUN: frames() { "$@" -Xarch_host -Wframe-larger-than=1 -c %s -o %t.o 2>&1 | grep 'stack frame size' | sort; }
// RUN: for level in -O1 -O2; do \
// RUN:   frames %mini $level > %t.stock; frames gridfold cc --strict --fixed-graphs %mini $level | diff %t.stock -; \
// RUN:   grep "in 'direct" %t.stock; llvm-nm %t.o | grep 'divide.gridfold.1'; done
#include "mini_hip.h"
extern "C" int hipGraphAddKernelNode(void **, void *, void **, size_t, const hipKernelNodeParams *);

extern "C" __global__ void divide(unsigned *p, unsigned a) { p[threadX()] = (p[threadX()] + 999) / a; }

void direct(unsigned *p, unsigned a) { divide<<<1, 64>>>(p, a); }

int chosen(const void *kernel, void **arguments, int bytes) {
  hipFuncSetAttribute(kernel, 9, bytes);
  return hipLaunchKernel(kernel, 1, 64, arguments, 0, nullptr);
}

int set(const void *kernel, int bytes) { return hipFuncSetAttribute(kernel, 9, bytes); }

int node(void **added, void *graph, void **arguments) {
  const hipKernelNodeParams parameters{64, nullptr, (const void *)divide, 1, arguments, 0};
  return hipGraphAddKernelNode(added, graph, nullptr, 0, &parameters);
}
