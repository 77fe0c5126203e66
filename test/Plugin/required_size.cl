// A kernel with a required size and no other need has no hidden arguments after one -O3.
// RUN: %opencl -O3 %s -o %t.stock
// RUN: gridfold cc --strict %opencl -O3 %s -o %t.folded
// RUN: gridfold compare %t.stock %t.folded | FileCheck %s
// CHECK: inlined {{.*}} 264 > 8 better
// CHECK: called {{.*}} 264 > 8 better
#define SHAPE __attribute__((reqd_work_group_size(64, 2, 1)))

SHAPE kernel void inlined(global int *p) {
  p[get_group_id(0) * get_local_size(0) + get_local_id(0)] = get_local_size(1);
}

static __attribute__((noinline)) size_t width(void) { return get_local_size(0); }

SHAPE kernel void called(global int *p) { p[get_local_id(0)] = width(); }
