// A block size that the host's own conditions rule out is not read as a launch.
// RUN: gridfold cc --strict --report - %mini -O2 -c %s -o %t.o | grep ruled_out.hip:.*: | FileCheck %s
#include "mini_hip.h"

template <int> __global__ void k(int *p) { p[globalId()] = 1; }

static int threadsFor(int columns) {
  int threads = 32;
  while (threads < columns && threads < 1024)
    threads *= 2;
  return threads;
}

// CHECK-NOT: : block
// CHECK: k<1>: block 64 x
// CHECK-NEXT: k<2>: block 256 x
// CHECK-NEXT: k<3>: block 1024 x
void switched(int *p, int columns) {
  const int threads = threadsFor(columns);
  switch (columns) {
  case 64:
    return k<1><<<1, threads>>>(p);
  case 200:
    return k<2><<<1, threads>>>(p);
  case 4096:
    return k<3><<<1, threads>>>(p);
  }
}

// CHECK-NEXT: k<4>: block 128 x
// Where the test has failed, every size is still possible.
// CHECK-NEXT: k<5>: block 32 x
// CHECK-COUNT-4: k<5>: block
// CHECK-NEXT: k<5>: block 1024 x
void compared(int *p, int columns) {
  const int threads = threadsFor(columns);
  if (columns == 100)
    k<4><<<1, threads>>>(p);
  else
    k<5><<<1, threads>>>(p);
}

// So it is if two cases lead to one launch.
// CHECK-COUNT-6: k<6>: block
void shared(int *p, int columns) {
  const int threads = threadsFor(columns);
  if (columns == 64 || columns == 777)
    k<6><<<1, threads>>>(p);
}

// The test may be in a caller, or the size may be known outright.
// CHECK-NEXT: k<7>: block 512 x
// CHECK-NEXT: k<7>: block 32 x
static NOINLINE void helper(int *p, int columns) { k<7><<<1, threadsFor(columns)>>>(p); }
void callers(int *p, int columns) {
  if (columns == 300)
    helper(p, columns);
  helper(p, 5);
}

// The test may be on a copy of the value, in a callee or in a structure.
// CHECK-NEXT: k<8>: block 64 x
// CHECK-NEXT: k<10>: block 256 x
// It says nothing of another field, nor of a field that has been set again.
// CHECK-COUNT-6: k<11>: block
// CHECK-COUNT-6: k<12>: block
// CHECK-NOT: : block
struct Sizes {
  int rows, columns;
};
template <int N> static NOINLINE void byValue(int *p, int columns, int threads) {
  if (columns == 64)
    k<N><<<1, threads>>>(p);
}
template <int N> static NOINLINE void byField(int *p, const Sizes &sizes, int threads) {
  if (sizes.columns == 200)
    k<N><<<1, threads>>>(p);
}
void copies(int *p, int rows, int columns) {
  byValue<8>(p, columns, threadsFor(columns));
  const Sizes sizes{rows, columns};
  byField<10>(p, sizes, threadsFor(sizes.columns));
  const Sizes other{rows, columns};
  byField<11>(p, other, threadsFor(other.rows));
  Sizes changed{rows, columns};
  const int threads = threadsFor(changed.columns);
  changed.columns = rows;
  byField<12>(p, changed, threads);
}
