// LLVM evaluates a logarithm of a constant exactly, and the GPU does not. So it must never see a
// fact make such an operand constant, wherever the fact comes from.
// RUN: gridfold cc --strict --min-gain 0 %mini -O3 -c %s -o %t.o && %code %t.o | FileCheck %s
// RUN: if ((%llvm_version >= 22)); then %code %t.o | FileCheck %s --check-prefix=ARM; fi
// RUN: gridfold cc --strict --min-gain 0 %mini -O3 -ffast-math -c %s -o %t.o && %code %t.o | FileCheck %s --check-prefix=FAST
// FAST: <fromId.gridfold.1>:
// FAST-NOT: v_log_f32
// FAST: s_endpgm
//
// The same holds for promises. Without trials, the kernel is left alone.
// RUN: %mini -O3 --offload-device-only -Xclang -disable-llvm-passes -emit-llvm -S %s -o %t.ll
// RUN: echo '{"version": 1, "kernels": [{"name": "fromId", "launches": [{"block": 64}]}, \
// RUN:   {"name": "fromArgument", "launches": [{"arguments": {"1": 3.0}}]}, {"name": "unaffected", "launches": [{"block": 64}]}]}' > %t.json
// RUN: for flags in -O3 '-O3 --no-trials' ''; do gridfold opt %t.ll --facts %t.json $flags -o %t.out.ll 2> %t.err; \
// RUN:   opt -O3 -S %t.out.ll | FileCheck %s --check-prefix=PROMISED; done
// RUN: FileCheck %s --check-prefix=WARNED --implicit-check-not=unaffected < %t.err
// WARNED: kernel 'fromId' is left alone: constants could change the result of an approximate math function
// WARNED: kernel 'fromArgument' is left alone
#include "mini_hip.h"

#define KERNEL extern "C" __global__ void

// CHECK-LABEL: <fromId.gridfold.1>:
// CHECK: v_log_f32
// PROMISED-LABEL: define {{.*}} @fromId(
// PROMISED: call {{.*}} @llvm.log2
KERNEL fromId(float *p) { p[globalId()] = __builtin_log2f(3.0f + threadY()); }

// CHECK-LABEL: <fromArgument.gridfold.1>:
// CHECK: v_log_f32
// PROMISED-LABEL: define {{.*}} @fromArgument(
// PROMISED: call {{.*}} @llvm.log2
KERNEL fromArgument(float *p, float x) { p[globalId()] = __builtin_log2f(x); }

// Stock clang 22 has already evaluated this arm, and the variant keeps that value.
// ARM-LABEL: <fromBranch.gridfold.1>:
// ARM-NOT: s_endpgm
// ARM: 0x3f9d9624
KERNEL fromBranch(float *p) { p[globalId()] = __builtin_exp2f(threadX() < 64 ? 0.3f : p[0]); }

static constexpr float table[2] = {0.3f, 0.7f};
// CHECK-LABEL: <fromTable.gridfold.1>:
// CHECK: v_exp_f32
KERNEL fromTable(float *p) { p[globalId()] = __builtin_exp2f(table[threadY()]); }

NOINLINE static __device__ float level(float x) { return __builtin_log2f(x); }
// CHECK-LABEL: <_ZL5levelf.gridfold.1>:
// CHECK: v_log_f32
KERNEL inCallee(float *p) { p[globalId()] = level(3.0f + threadY()); }

// The constant that it already has does not excuse a second one.
// CHECK-LABEL: <twice.gridfold.1>:
// CHECK: v_log_f32
static __device__ float logOf(float x) { return __builtin_log2f(x); }
KERNEL twice(float *p) { p[globalId()] = logOf(3) + logOf(3.0f + threadY()); }

// A library's function is pure, so a call of it is gone as soon as its result is known.
// CHECK-LABEL: <_ZL7libraryj.gridfold.1>:
// CHECK: v_log_f32
NOINLINE static __device__ __attribute__((const)) float library(unsigned x) { return __builtin_log2f(x + threadY()); }
KERNEL inLibrary(float *p) { p[globalId()] = library(3); }

// PROMISED-LABEL: define {{.*}} @ownBound(
// PROMISED: call {{.*}} @llvm.log2
KERNEL __launch_bounds__(64) ownBound(float *p) { p[0] = __builtin_log2f(3.0f + blockSizeX() / 65); }

// Near miss for promises: one operand stays unknown, and the other was constant before.
// CHECK-LABEL: <unaffected.gridfold.1>:
// CHECK: v_log_f32
KERNEL unaffected(float *p) { p[globalId()] = logOf(p[threadY()]) + logOf(3); }

void run(float *p) {
  fromId<<<4, 64>>>(p), fromArgument<<<4, 64>>>(p, 3), fromBranch<<<4, 64>>>(p);
  fromTable<<<4, 64>>>(p), inCallee<<<4, 64>>>(p), twice<<<4, 64>>>(p), unaffected<<<4, 64>>>(p);
  inLibrary<<<4, 64>>>(p);
}
