// Each kind of kernel that gets a wide variant gives stock's bits, and executes much less.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: gridfold cc --strict --report report.json %mini -O3 %s %standin -o app
// RUN: python3 %S/Inputs/report.py < report.json | FileCheck %s --check-prefix=MADE
// RUN: run() { gridfold verify --json "$@" | python3 %S/Inputs/report.py; }
// RUN: run -- ./app 4096 40 | FileCheck %s
//
// The last wave of each row is ragged, and so is the last block of `halves`. A sample has both.
// RUN: run -- ./app 4104 41 | FileCheck %s
// RUN: run --max-groups 5 -- ./app 4104 41 | FileCheck %s --check-prefix=RIGHT
// RIGHT-NOT: {{different|undecided|loses}}
// RIGHT: halves: same, wide
// RIGHT-NOT: {{different|undecided|loses}}
//
// No shape loses, however few of its waves are whole.
// RUN: for size in '8 9000' '72 2000' '264 600' '1001 163'; do run -- ./app $size > shape && \
// RUN:   not grep -E 'different|undecided|loses' shape && grep -c same shape | grep -x 14; done
//
// The IR gives the same, and so do waves of 32.
// RUN: gridfold verify --max-groups 9 %mini -O3 -DNO_LOCKSTEP %s -- 4104 41 | grep -c 'not run: variant 1 of' | grep -x 13
// RUN: gridfold cc --strict %mini --offload-arch=gfx1100 -O3 %s %standin -o both
// RUN: run --gpu gfx1100 -- ./both 4104 41 | FileCheck %s --check-prefix=RIGHT
#include "Inputs/buffers.h"

// MADE-DAG: bounded: 4 in a thread, 1 in a block of 64
// CHECK: bounded: same, wide, halves
KERNEL bounded(float *y, const float *x, float a, int n) {
  if (int i = X; i < n)
    y[i] = a * x[i] + y[i];
}

// MADE-DAG: halves: 8 in a thread, 2 in a block of 64
// CHECK: halves: same, wide, halves
KERNEL halves(_Float16 *z, const _Float16 *x, int n) {
  if (int i = X; i < n)
    z[i] -= x[i];
}

// The conversion's high bits must not reach the neighbouring bytes.
// MADE-DAG: bytes: 4 in a thread
// CHECK: bytes: same, wide, halves
KERNEL bytes(unsigned char *z, const float *x, int n) {
  if (int i = X; i < n)
    z[i] = x[i] * 77;
}

// MADE-DAG: strided: 4 in a thread
// CHECK: strided: same, wide, halves
KERNEL strided(int *y, const int *x, size_t n) {
  for (size_t i = X; i < n; i += __builtin_amdgcn_grid_size_x())
    y[i] += x[i];
}

// MADE-DAG: rows: 8 in a thread
// CHECK: rows: same, wide, halves
KERNEL rows(short *y, const short *x, int w) {
  for (int c = threadX(); c < w; c += blockSizeX())
    y[size_t(BLOCK(x)) * w + c] ^= x[c];
}

// MADE-DAG: divided: 4 in a thread
// CHECK: divided: same, wide, halves
KERNEL divided(float *y, const float *across, const float *down, int n, int w) {
  if (int i = X; i < n)
    y[i] += across[i % w] * down[i / w];
}

// MADE-DAG: interior: 4 in a thread
// CHECK: interior: same, wide, halves
KERNEL interior(float *o, const float *a, int w, int h) {
  if (int x = X, y = Y; x > 0 && x < w - 1 && y > 0 && y < h - 1)
    o[y * w + x] = a[y * w + x - 1] + a[y * w + x + 1] + a[(y - 1) * w + x] + a[(y + 1) * w + x];
}

// MADE-DAG: clamped: 4 in a thread, 1 in a block of 64
// CHECK: clamped: same, wide, halves
KERNEL clamped(int *o, const int *a, int w, int h) {
  if (int x = X, y = Y; x < w && y < h)
    o[y * w + x] = a[y * w + (x > 0 ? x - 1 : w - 1)] - a[y * w + __builtin_elementwise_min(x + 1, w - 1)];
}

// MADE-DAG: functor<{{.*}}>: 2 in a thread
// Two in a thread need not halve the count, and with LLVM 20 they leave 0.57 of it.
// CHECK: functor<{{.*}}>: same, wide, {{halves|holds}}
struct Scale {
  double *to;
  const double *from;
  int n;
  __device__ void operator()(int i) const { to[i] = 3 * from[n - 1 - i]; }
};
template <typename F> __global__ void functor(F f) {
  if (int i = X; i < f.n)
    f(i);
}

// MADE-DAG: product: 4 in a thread
// CHECK: product: same, wide, halves
KERNEL product(float *c, const float *a, const float *b, int w, int depth) {
  if (int x = X, y = Y; x < w) {
    float sum = 0;
    for (int k = 0; k < depth; ++k)
      sum += a[y * depth + k] * b[k * w + x];
    c[y * w + x] = sum;
  }
}

// MADE-DAG: by_data: 4 in a thread
// CHECK: by_data: same, wide,
KERNEL by_data(int *y, const int *x, const int *z, int n) {
  if (int i = X; i < n)
    if (x[i] > z[i])
      y[i] += 5;
}

// MADE-DAG: transposed: 4 in a thread
// CHECK: transposed: same, wide,
KERNEL transposed(int *o, const int *a, int w, int h) {
  if (int x = X, y = Y; x < w && y < h)
    o[x * h + y] = a[y * w + x];
}

// MADE-DAG: shared: 4 in a thread, 1 in a block of 128
// CHECK: shared: same, wide, halves
KERNEL shared(int *y, const int *x, int n) {
  __shared__ int tile[512];
  int i = X;
  tile[threadX()] = i < n ? x[i] : 0;
  BARRIER;
  if (i < n)
    y[i] = tile[511 - threadX()];
}

// Both threads of a pair read before either writes, also where the pair ends the data.
// MADE-DAG: lockstep: 4 in a thread
// CHECK: lockstep: same, wide,
KERNEL lockstep(int *y, const int *x, int n) {
  if (int i = X; i < n)
    y[i] = y[i ^ 1] + x[i] + x[i + 4096] + x[i + 8192];
}

int main(int, char **argv) {
  const int w = atoi(argv[1]), h = atoi(argv[2]), n = w * h;
  float *f = buffer<float>(), *g = buffer<float>();
  int *p = buffer<int>(), *q = buffer<int>();
  const unsigned line = blocksFor(n, 256);
  const dim3 strips(blocksFor(w, 256), h), tiles(blocksFor(w, 64), blocksFor(h, 4));
  bounded<<<line, 256>>>(f, g, w, n - 1);
  halves<<<line, 256>>>(buffer<_Float16>(), buffer<_Float16>(), n - 3);
  bytes<<<line, 256>>>(buffer<unsigned char>(), g, n - 2);
  strided<<<line / 2, 256>>>(p, q, 3 * n - 1);
  rows<<<h < 100 ? 512 : h, 256>>>(buffer<short>(), buffer<short>(), w / 16 * 8);
  divided<<<line, 256>>>(f, g, g, n - 1, w);
  interior<<<strips, 256>>>(f, g, w, h);
  clamped<<<tiles, dim3(64, 4)>>>(p, q, w, h);
  functor<<<line, 256>>>(Scale{buffer<double>(), buffer<double>(), n});
  product<<<strips, 256>>>(f, g, g, w, w % 7 + 5);
  by_data<<<line, 256>>>(p, q, q + 4, n - 1);
  transposed<<<tiles, dim3(64, 4)>>>(p, q, w, h);
  shared<<<blocksFor(n, 512), 512>>>(p, q, n);
#ifndef NO_LOCKSTEP
  lockstep<<<line, 256>>>(p, q, n / 4 * 4 - 2);
#endif
}
