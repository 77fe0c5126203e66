// A variant never adds a diagnostic, and never repeats one.
// RUN: gridfold cc --strict --report %t.txt %mini -O3 -Werror -c %s -o %t.o 2>&1 | count 0
// RUN: grep 'chase on gfx90a: variant for' %t.txt
// RUN: flags='-O3 -DLOUD -Rpass=inline -Rpass-analysis=kernel-resource-usage -fno-caret-diagnostics -Xarch_device -Wframe-larger-than=16'
// RUN: %mini $flags -Xarch_host -O0 -c %s -o %t.o 2> %t.stock
// RUN: gridfold cc --strict --report %t.txt %mini $flags -Xarch_host -O0 -c %s -o %t.o 2> %t.ours
// RUN: grep 'loud on gfx90a: variant for' %t.txt
// RUN: FileCheck %s < %t.stock
// RUN: diff <(sed 's/[0-9]\+/N/g' %t.stock | sort) <(sed 's/[0-9]\+/N/g' %t.ours | sort)
// CHECK-DAG: warning: loop not unrolled
// CHECK-DAG: warning: call to 'old()' declared with 'warning' attribute
// CHECK-DAG: warning: stack frame size
// CHECK-DAG: warning: from assembly
// CHECK-DAG: remark: Function Name
#include "mini_hip.h"

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wpass-failed"
__global__ void chase(int *next, int step) {
  int at = globalId() / step;
#pragma unroll
  while (next[at])
    at = next[at];
  next[globalId()] = at;
}
#pragma clang diagnostic pop
void run(int *next) { chase<<<4, 256>>>(next, 3); }

#ifdef LOUD
NOINLINE __attribute__((warning("do not"))) __device__ void old() { asm volatile("s_nop 0"); }
__global__ void loud(int *next, int step) {
  volatile int frame[300];
  int at = frame[globalId()] / step;
#pragma unroll
  while (next[at])
    at = next[at];
  next[globalId()] = at;
  old();
  asm volatile(".warning \"from assembly\"");
}
void runLoud(int *next) { loud<<<4, 256>>>(next, 3); }
#endif
