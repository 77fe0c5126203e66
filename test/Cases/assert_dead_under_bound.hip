// gfx90a. Each assert is always true under the kernel's own launch bound.
// Right: both asserts fold away and neither kernel declares the hostcall buffer.
//
// RUN: %hip -O3 --cuda-device-only -S %s -o - | grep hidden_hostcall_buffer | count 2
// RUN: %hip -O3 --cuda-device-only -S %s -fpass-plugin=%plugin -o - | FileCheck %s --implicit-check-not=hostcall
// CHECK: .name: _Z7by_sizePf
// CHECK: .name: _Z5by_idPf

#include <hip/hip_runtime.h>
#include <cassert>
__global__ void __launch_bounds__(256) by_size(float *o) { assert(blockDim.x <= 256); o[threadIdx.x] = 1; }
__global__ void __launch_bounds__(256) by_id(float *o) { assert(threadIdx.x < 256); o[threadIdx.x] = 1; }
