// Every container gives the same figures.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %hip -O3 -fPIC -c %s -o host.o
// RUN: %hip -O3 -c %s --cuda-device-only --offload-compress -o bundle
// RUN: %hip -O3 -c %s --cuda-device-only --no-gpu-bundle-output -o linked.co
// RUN: %hip -O3 -S %s --cuda-device-only -o - | llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx90a -filetype=obj -o unlinked.co
// RUN: llvm-ar rc archive.a host.o && clang -shared host.o -o shared.so
// RUN: for file in bundle linked.co unlinked.co archive.a shared.so; do \
// RUN:   gridfold compare host.o $file | grep '2 kernels: 2 same' || exit 1; done
//
// RUN: %hip2 -O3 -c %s -DCHANGED -o changed.o
// RUN: gridfold compare host.o changed.o | FileCheck %s
// CHECK-DAG: gfx90a logs {{.*}} better, {{.*}}-hostcall_buffer
// CHECK-DAG: gfx90a calls {{.*}} larger (instructions
// CHECK-DAG: gfx908 logs {{.*}} added
// RUN: gridfold compare --json host.o changed.o | python3 -m json.tool --sort-keys | FileCheck %s --check-prefix=JSON
// JSON: "demangled": "logs(int*)"
// JSON: "summary"
// JSON: "added": 2
//
// RUN: refuses() { %exits 2 gridfold compare host.o "$1" 2>> errors; }
// RUN: head -c 3000 linked.co > cut.co && head -c 200 bundle > cut.bundle
// RUN: refuses cut.co && refuses cut.bundle && refuses %s && refuses %plugin && refuses missing
// RUN: FileCheck %s --check-prefix=BAD < errors
// BAD: cut.co: truncated or invalid
// BAD: cut.bundle: truncated compressed offload bundle
// BAD: compare.hip: not a code object
// BAD: GridFold.so: it has no AMDGPU code object
// BAD: missing: cannot read
#include <hip/hip_runtime.h>

__global__ void logs(int *p) {
#ifndef CHANGED
  printf("%d\n", *p);
#endif
}

// A callee's instructions count towards its kernel.
__device__ __attribute__((noinline)) int helper(int n) {
#ifdef CHANGED
  n = n * n + (n >> 3);
#endif
  return n + 1;
}
__global__ void calls(int *p) { *p = helper(*p); }
