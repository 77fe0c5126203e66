// What keeps each variable out of the registers, from a build's report and from IR.
// RUN: rm -rf %t && gridfold cc --strict --report %t/ %mini -O2 -g -c %s -o %t.o
// RUN: %mini -O2 -g --cuda-device-only -c -emit-llvm %s -o %t.bc
// RUN: for input in %t %t.bc; do for kernel in argument escapes shared unrolled; do \
// RUN:   gridfold explain $input --kernel $kernel; done | FileCheck %s --implicit-check-not=-in-scratch || exit 1; done
// RUN: %mini -O2 -fdiscard-value-names --cuda-device-only -c -emit-llvm %s -o %t.bc
// RUN: gridfold explain --all %t.bc | FileCheck %s --check-prefix=BARE
// RUN: %mini -O2 --cuda-device-only -c -emit-llvm %S/../Check/Inputs/spills.hip -o %t.bc
// RUN: gridfold explain %t.bc --kernel unbounded | grep 'bytes of scratch hold spilled registers'
#include "mini_hip.h"

struct Table {
  float entry[512];
};
// BARE-DAG: its copy of argument 1 of type Table takes 2048 bytes
// CHECK: argument-in-scratch: its copy of argument 1 'table' takes 2048 bytes of scratch, because it is indexed at run time at {{.*}}scratch.hip:[[#@LINE+2]]; this is no spill
__global__ void argument(const int *at, Table table, float *out) {
  table.entry[at[threadX() + 64]] = 0;
  out[threadX()] = table.entry[at[threadX()]];
}

NOINLINE __device__ void fill(int *p, int n) { p[n] = n; }
// BARE-DAG: the variable of type int32_t[300] takes 1200 bytes
// CHECK: variable-in-scratch: the variable 'row' takes 1200 bytes of scratch, because its address is passed to 'fill' at {{.*}}scratch.hip:[[#@LINE+3]];
__global__ void escapes(int *p) {
  int row[300];
  fill(row, *p);
  *p = row[1];
}

// CHECK: moved-to-lds: the variable 'bins' (160 bytes for each thread) was moved to LDS{{.*}} indexed at run time at {{.*}}scratch.hip:[[#@LINE+3]]
__global__ __launch_bounds__(64) __attribute__((amdgpu_waves_per_eu(1, 1))) void shared(int *p) {
  int bins[40];
  bins[p[threadX()]] = 1;
  p[threadX()] = bins[p[threadX() + 64]];
}

// CHECK: unrolled on gfx90a
// CHECK-NOT: moved-to-lds
__global__ void unrolled(int *p) {
  int few[4] = {p[0], p[1], p[2], p[3]};
  p[threadX()] = few[p[4]];
}
