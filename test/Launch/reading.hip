// What is read from host code, and from which line.
// RUN: gridfold cc --strict --report - %mini -O2 -c %s -o %t.o | FileCheck %s
#include "mini_hip.h"

template <int> __global__ void k(int *p, int n) { p[globalId()] = n; }
int unknown();

// CHECK-DAG: reading.hip:[[#@LINE+3]]: k<1>: block 16 x 16 x 1, grid ? x 1 x 1{{$}}
// CHECK-DAG: reading.hip:[[#@LINE+2]]: k<1>: block 32 x 8 x 1, grid ? x 1 x 1{{$}}
void branches(int *p, bool wide) {
  k<1><<<unknown(), wide ? dim3(16, 16) : dim3(32, 8)>>>(p, unknown());
}

// CHECK-DAG: reading.hip:[[#@LINE+3]]: k<2>: block 64 x 1 x 1, grid 16 x 1 x 1, argument 1 = 1000
// CHECK-DAG: reading.hip:[[#@LINE+2]]: k<2>: block 128 x 1 x 1, grid 4 x 1 x 1, argument 1 = 500
NOINLINE void inner(int *p, int n, const dim3 &block) {
  k<2><<<(n + block.x - 1) / block.x, block>>>(p, n);
}
NOINLINE void outer(int *p, int n, int size) { inner(p, n, dim3(size)); }
void wrappers(int *p) {
  outer(p, 1000, 64);
  outer(p, 500, 128);
}

// CHECK: reading.hip:[[#@LINE+5]]: k<3>: block 128 x
// CHECK-NEXT: k<3>: block 256 x
// CHECK-NEXT: k<3>: block 512 x
void doubling(int *p) {
  for (int size = 128; size <= 512; size *= 2)
    k<3><<<1, size>>>(p, unknown());
}

// CHECK-NEXT: reading.hip:[[#@LINE+3]]: k<4>: block 96 x
// CHECK-NEXT: k<4>: block 192 x
const int Sizes[] = {96, 192};
void table(int *p, int i) { k<4><<<1, Sizes[i]>>>(p, unknown()); }

// CHECK-NEXT: reading.hip:[[#@LINE+4]]: k<5>: block 256 x 1 x 1,
// CHECK-NEXT: reading.hip:[[#@LINE+3]]: k<5>: block 1..256 x 1 x 1, grid 1 x 1 x 1, argument 1 = 1..2147483647
void clamped(int *p, int n) {
  if (n > 0)
    k<5><<<1, n < 256 ? n : 256>>>(p, n);
}

// CHECK-NEXT: reading.hip:[[#@LINE+4]]: k<6>: block 32 x 2 x 1, grid 5 x 1 x 1, argument 1 = 42
void direct(int *p) {
  int n = 42;
  void *arguments[] = {&p, &n};
  hipLaunchKernel((const void *)k<6>, dim3(5), dim3(32, 2), arguments, 0, nullptr);
}

// CHECK-NEXT: reading.hip:[[#@LINE+2]]: k<7>: block 320 x
int Setting = 320;
void global(int *p) { k<7><<<1, Setting>>>(p, unknown()); }

// CHECK-NEXT: reading.hip:[[#@LINE+4]]: k<8>: block 48 x
template <typename Kernel> NOINLINE void launch(Kernel kernel, int *p) {
  kernel<<<1, 48>>>(p, unknown());
}
void handed(int *p) { launch(k<8>, p); }

// A value that is overwritten is not a constant.
// CHECK-NEXT: reading.hip:[[#@LINE+4]]: k<9>: block ? x 1 x 1, grid 1 x 1 x 1{{$}}
void scanned(int *p, const char *text) {
  int size = 64;
  sscanf(text, "%d", &size);
  k<9><<<1, size>>>(p, size);
}

// CHECK-DAG: reading.hip:[[#@LINE+3]]: k<10>: block 256 x
// CHECK-DAG: reading.hip:[[#@LINE+2]]: k<10>: block ? x
void defaulted(int *p, const char *text) {
  k<10><<<1, text ? atoi(text) : 256>>>(p, unknown());
}
