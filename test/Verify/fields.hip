// The fields of a structure that is passed by value become constants and ranges, behind the guard.
// RUN: gridfold cc --strict -v --min-gain 0 %mini -O3 -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=WHY
// RUN: gridfold verify --min-gain 0 %mini -O3 %s | FileCheck %s
// RUN: gridfold verify --machine --min-gain 0 %mini -O3 %s | FileCheck %s
#include "mini_hip.h"
extern "C" int hipMalloc(void *, size_t);

// An origin may be negative, and a field that is not read is not tested.
// WHY-DAG: strided on gfx90a: variant for {{.*}} x 1, argument 0 at byte 8 = 0..268435456, argument 0 at byte 20 = 6, argument 0 at byte 24 = 0.5{{$}}
struct View {
  float *data;
  long stride;
  int origin, width;
  float scale;
  int unread;
};
extern "C" __global__ void strided(View v) {
  const unsigned i = globalId();
  v.data[i / v.width * v.stride + i % v.width - v.origin] = i * v.scale;
}

// The host passes this as one number, of which the kernel loads the halves.
// WHY-DAG: halves on gfx90a: variant for {{.*}}argument 1 at byte 0 = 21474836483{{$}}
struct Two { unsigned low, high; };
extern "C" __global__ void halves(float *p, Two t) { p[globalId()] = globalId() / t.low + globalId() % t.high; }

// A kernel's own write to its copy is what it reads back.
extern "C" __global__ void written(View v) {
  if (threadX() % 2)
    v.width = 9;
  v.data[globalId()] = globalId() / v.width;
}

// The GPU only approximates this, and still does when its operand is a constant.
// WHY-DAG: rounded on gfx90a: variant for block 64 x 1 x 1, grid 2 x 1 x 1, argument 0 at byte 24 = 0.3{{$}}
extern "C" __global__ void rounded(View v) { v.data[globalId()] = __builtin_exp2f(v.scale); }

template <typename T> T hidden(T value) {
  volatile T copy = value;
  return copy;
}

int main(int argc, char **) {
  float *data;
  hipMalloc(&data, 1 << 20);
  float *p = data + 100000;
  // CHECK-DAG: same strided: 6 of 6 launches compared, 2 took a variant
  strided<<<2, 64>>>({p, hidden(16L), hidden(-3), 6, 0.5f, 7});
  for (View near : (const View[]){{p, 16, -3, 6, 0.5f, 8}, {p, -16, -3, 6, 0.5f}, {p, 16, -3, 7, 0.5f}, {p, 16, -3, 6, 0.25f}})
    hidden(strided)<<<2, 64>>>(near);
  hidden(strided)<<<1, 6>>>({p, 1L << 40, 0, 6, 0.5f});
  // CHECK-DAG: same halves: 3 of 3 launches compared, 1 took a variant
  halves<<<2, 64>>>(p, {3, 5});
  hidden(halves)<<<2, 64>>>(p, {5, 3});
  hidden(halves)<<<2, 64>>>(p, {3, 6});
  // CHECK-DAG: same written: 1 of 1 launches compared, 1 took a variant
  written<<<2, 64>>>({p, 1, 0, 6});
  // CHECK-DAG: same rounded: 1 of 1 launches compared, 1 took a variant
  rounded<<<2, 64>>>({p, 1, 0, 6, 0.3f});
}
