// Indices whose strides show only after some work, or only for the launches that a guard picks.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: gridfold cc --strict --report report.json %mini -O3 %s %standin -o app
// RUN: python3 %S/Inputs/report.py < report.json | FileCheck %s --check-prefix=MADE
// RUN: %if !llvm-19 && !llvm-20 %{ python3 %S/Inputs/report.py < report.json | grep 'adds_first: accesses to memory' %}
// RUN: run() { gridfold verify --json -- ./app "$@" | python3 %S/Inputs/report.py; }
// RUN: run 4096 12 40 3 | FileCheck %s
//
// A mask or a shift would part the neighbours, and a stencil is longer than a block.
// RUN: run 2 1 80000 17 | FileCheck %s --check-prefix=PLAIN
// PLAIN: masked: same, plain,
// PLAIN: shifted: same, plain,
// PLAIN: butterfly: same, plain,
// PLAIN: window: same, {{plain|original}},
//
// No size loses, however many of its waves meet an edge.
// RUN: for size in '8 2 9000 0' '72 6 2000 16' '264 8 600 1' '1001 9 163 5'; do run $size > shape && \
// RUN:   not grep -E 'different|undecided|loses' shape && grep -c same shape | grep -x 13; done
#include "Inputs/buffers.h"
#define FOR_EACH(name, ...)                                                                        \
  KERNEL name(int *y, const int *x, int n, int w, int r) {                                         \
    if (int i = X; i < n) {                                                                        \
      __VA_ARGS__;                                                                                 \
    }                                                                                              \
  }

// CHECK: packed: same, wide, halves
using Two = int __attribute__((ext_vector_type(2)));
KERNEL packed(int *y, const int *x, int w, int h) {
  const Two at = Two{int(BLOCK(x)), int(BLOCK(y))} * 16 + Two{int(threadX()), int(threadY())};
  const Two from = __builtin_elementwise_min(at + 4, Two{w - 1, h - 1});
  if (at.x < w && at.y < h)
    y[at.y * w + at.x] += x[from.y * w + from.x];
}

// CHECK: shortened: same, wide, halves
KERNEL shortened(int *y, const int *x, long n, long w) {
  if (const long i = long(BLOCK(x)) * blockSizeX() + threadX(); i < n) {
    const int row = i / w, column = i % w;
    y[row * w + column] += x[column];
  }
}

// CHECK: pairs: same, wide, halves
FOR_EACH(pairs, (y + w)[(2 * i - w) >> 1] += x[i])
// CHECK: masked: same, wide, halves
FOR_EACH(masked, y[i] = x[i & (w - 1)] + x[i & -w])
// CHECK: shifted: same, wide, halves
FOR_EACH(shifted, y[i] = x[i >> w] + x[(i >> w) + 9])
// CHECK: butterfly: same, wide, halves
FOR_EACH(butterfly, y[i] = x[i ^ w] - x[i])

// CHECK: line: same, wide, halves
FOR_EACH(line, int s = 0; for (int j = -r; j <= r; ++j) if (i + j >= 0 && i + j < n) s += x[i + j] * j; y[i] = s)
// CHECK: reflected: same, wide, halves
FOR_EACH(reflected, int s = 0; for (int j = 0; j < 2 * r; ++j) s = 3 * s + x[__builtin_abs(i - j)]; y[i] = s)

// CHECK: window: same, wide, halves
KERNEL window(float *o, const float *a, int w, int h, int r) {
  if (int x = X, y = Y; x < w && y < h) {
    float s = 0;
    for (int v = -r; v <= r; ++v)
      for (int u = -r; u <= r; ++u)
        if (x + u >= 0 && x + u < w && y + v >= 0 && y + v < h)
          s += a[(y + v) * w + x + u] * (u - v);
    o[y * w + x] = s;
  }
}

// The slow path goes on with the pass in which the edge was met, and does not add twice.
// CHECK: resumed: same, wide,
KERNEL resumed(int *y, const int *x, int n, int r) {
  for (int i = X; i < n; i += __builtin_amdgcn_grid_size_x()) {
    int s = 0;
    for (int j = 0; j < 4 * r; ++j)
      s = 3 * s + x[__builtin_elementwise_min(i + j, n - 1)];
    y[i] += s;
  }
}

// A wave that stands for only two must be quick to find that it has nothing to do.
// CHECK: doubles: same, wide,
KERNEL doubles(double *y, const double *x, unsigned w, unsigned h) {
  if (const unsigned i = X, column = i % w; i < w * h)
    y[i] = x[i] + (column > 0 ? x[i - 1] : 0) + (column < w - 1 ? x[i + 1] : 0) + (i >= w ? x[i - w] : 0);
}

// All but the first few waves would take the slow path.
// CHECK: padded: same, {{plain|original}},
KERNEL padded(float *y, const float *x, int n, int m) {
  if (int i = BLOCK(x) * 256 + threadX(); i < n)
    y[i] = x[i < m ? i : m];
}

// LLVM computes `i - r` before the loop, and it is poison in the first neighbours of thread 0.
// MADE-DAG: hoisted: 4 in a thread
// CHECK: hoisted: same,
KERNEL hoisted(int *y, const char *x, const int *z, int n, int r) {
  const unsigned i = X;
  y[i] = 1;
  for (int t = 0; t < r; ++t) {
    int v = y[i] + z[i] + z[i + n] + z[i + 2 * n];
    if (v > -1000 && i >= r)
      v += x[i - r];
    y[i] = v;
  }
}

// MADE-DAG: uneven: neighbouring threads may store to any addresses
FOR_EACH(uneven, y[7 * i >> 2] = x[i])
// MADE-DAG: any_mask: neighbouring threads may store to any addresses
FOR_EACH(any_mask, y[i & w] = x[i])
// The slow path would add again.
FOR_EACH(adds_first, y[i] += 1; int s = 0; for (int j = 0; j < r; ++j) if (i + j < n) s += x[i + j]; y[i + n] = s)
// MADE-DAG: dilated: accesses to memory
FOR_EACH(dilated, int s = 0; for (int j = 0; j < r; ++j) if (i + j * w < n) s += x[i + j * w]; y[i] = s)

int main(int, char **argv) {
  const int w = atoi(argv[1]), bits = atoi(argv[2]), h = atoi(argv[3]), r = atoi(argv[4]), n = w * h;
  int *p = buffer<int>(), *q = buffer<int>();
  const unsigned blocks = blocksFor(n, 256);
  const dim3 tiles(blocksFor(w, 16), blocksFor(h, 16));
#define LAUNCH(name, w) name<<<blocks, 256>>>(p, q, n, w, r)
  packed<<<tiles, dim3(16, 16)>>>(p, q, w, h);
  shortened<<<blocks, 256>>>(p, q, n, w);
  LAUNCH(pairs, w), LAUNCH(masked, w), LAUNCH(shifted, bits), LAUNCH(butterfly, w);
  LAUNCH(line, w), LAUNCH(reflected, w);
  window<<<dim3(blocksFor(bits * 32, 16), blocksFor(n / bits / 32 % 300 + 200, 16)), dim3(16, 16)>>>(
      buffer<float>(), buffer<float>(), bits * 32, n / bits / 32 % 300 + 200, r);
  resumed<<<blocks / 2, 256>>>(p, q, n, r);
  doubles<<<blocks, 256>>>(buffer<double>(), buffer<double>(), w, h);
  padded<<<blocks, 256>>>(buffer<float>(), buffer<float>(), n, 4 * r);
  hoisted<<<blocks, 256>>>(p, buffer<char>(), q, n, r);
  if (r < 0)
    LAUNCH(uneven, w), LAUNCH(any_mask, w), LAUNCH(adds_first, w), LAUNCH(dilated, w);
}
