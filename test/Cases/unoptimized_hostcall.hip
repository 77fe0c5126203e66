// gfx90a, built at -O0. The kernel has no printf, assert or malloc.
// Right: no hostcall buffer, heap or queue argument in its metadata, as at -O1 and above.
//
// RUN: %hip -O0 --cuda-device-only -S %s -o - | grep hidden_hostcall_buffer
// RUN: %hip -O0 --cuda-device-only -S %s -fpass-plugin=%plugin -o - | FileCheck %s \
// RUN:   --implicit-check-not='hidden_{{hostcall|heap|queue|default_queue}}'
// CHECK: .name: _Z5twicePi

#include <hip/hip_runtime.h>
__global__ void twice(int *p) { p[threadIdx.x] *= 2; }
