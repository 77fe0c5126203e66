// A variant starts with its arguments in registers, on the GPUs whose firmware does that.
// UNSUPPORTED: llvm-19
// RUN: gridfold cc --strict --report %t.json %mini --offload-arch=gfx942 -O3 %s %standin -o %t
// RUN: gridfold verify --json --gpu gfx942 -- %t 5 > %t.gfx942 && gridfold verify --json --gpu gfx90a -- %t 5 > %t.gfx90a
// RUN: python3 %S/Inputs/preloaded.py %t.json %t.gfx942 %t.gfx90a
#include "mini_hip.h"
extern "C" int hipMalloc(void *, size_t);

extern "C" __global__ void few(int *p, char a, short b, double c) { p[globalId()] = a * b + c; }

struct Pair { int a, b; };
// A structure ends what can be preloaded, and so does the number of registers.
extern "C" __global__ void structured(int *p, Pair pair, int c) { p[globalId()] = pair.a * pair.b + c; }
extern "C" __global__ void many(int *p, long a, long b, long c, long d, long e, long f, long g, int h) {
  p[globalId()] = a * b + c * d + e * f + g * h;
}

int main(int, char **argv) {
  int *p, n = atoi(argv[1]);
  hipMalloc(&p, 4096);
  few<<<1, 64>>>(p, -n, -3 * n, n);
  structured<<<1, 64>>>(p, {n, n + 1}, n + 2);
  many<<<1, 64>>>(p, n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7);
}
