// A grid may be sized by the original's occupancy. If its blocks can wait for each other, no kernel
// that a launch can take may keep fewer of them resident, however much it would gain.
// RUN: gridfold cc --strict -v %mini -O3 -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: llvm-objcopy -O binary -j .hip_fatbin %t.o %t.fatbin
// RUN: grep -ao '_Z[0-9A-Za-z_]*.gridfold.1' %t.fatbin | sort -u | FileCheck %s --check-prefix=BUILT --implicit-check-not=gridfold
// BUILT: counted{{.*}}
// BUILT: searches{{.*}}
#include "mini_hip.h"

// It spills under the default bound, and with blocks of 256 would take more registers.
template <typename Sync> __device__ inline void work(float *p, int steps, Sync sync) {
  float v[160];
#pragma unroll
  for (int i = 0; i < 160; ++i)
    v[i] = p[i * 256 + threadX()];
#pragma nounroll
  for (int s = 0; s < steps; ++s)
#pragma unroll
    for (int i = 0; i < 160; ++i)
      v[i] = v[i] * v[(i + 7) % 160] + 1;
#pragma unroll
  for (int i = 0; i < 160; ++i)
    p[i * 256 + threadX()] = v[i];
  sync();
}
#define KERNEL(name, ...)                                                                          \
  __global__ void name(float *p, int steps, unsigned *flag) { work(p, steps, [&] { __VA_ARGS__ }); } \
  void run_##name(float *p, int steps, unsigned *flag, int n) { name<<<n, 256>>>(p, steps, flag); }

// CHECK: atomic on gfx90a: variant declined: occupancy 4 -> {{[12]}}, and its blocks may wait for each other
KERNEL(atomic, while (__atomic_fetch_add(flag, 0, __ATOMIC_RELAXED) < 100);)
// CHECK: polled on gfx90a: variant declined: occupancy {{.*}} may wait
KERNEL(polled, while (*(volatile unsigned *)flag == 0);)
// CHECK: fenced on gfx90a: variant declined: occupancy {{.*}} may wait
KERNEL(fenced, while (*flag == 0) __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");)
// CHECK: sleeps on gfx90a: variant declined: occupancy {{.*}} may wait
KERNEL(sleeps, while (*flag == 0) __builtin_amdgcn_s_sleep(1);)

NOINLINE __device__ unsigned peek(unsigned *flag) { return __atomic_load_n(flag, __ATOMIC_RELAXED); }
// CHECK: called on gfx90a: variant declined: occupancy {{.*}} may wait
KERNEL(called, while (peek(flag) == 0);)

// One thread polls, and the loop's branch sees only LDS.
// CHECK: told on gfx90a: variant declined: occupancy {{.*}} may wait
KERNEL(told, __shared__ volatile unsigned seen; do {
  if (threadX() == 0)
    seen = __atomic_load_n(flag, __ATOMIC_RELAXED);
  __builtin_amdgcn_s_barrier();
} while (!seen);)

// Near misses: a loop that no read can end, and one whose reads no other block can change.
// CHECK: counted on gfx90a: variant for
KERNEL(counted, for (int i = 0; i < steps; ++i) __atomic_fetch_add(flag + i, 1, __ATOMIC_RELAXED);)
// CHECK: searches on gfx90a: variant for
KERNEL(searches, unsigned at = threadX(); while (flag[at]) at = flag[at]; *p = at;)
