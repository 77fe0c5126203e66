// None of these may get a wide variant, and `explain` says why.
// RUN: gridfold cc --strict --min-gain 0 --report %t.json %mini -O3 -c %s -o %t.o
// RUN: python3 %S/Inputs/report.py < %t.json | FileCheck %s --implicit-check-not='in a thread'
// RUN: gridfold explain %t.json --kernel shuffles | grep 'no wide variant: it has a shuffle'
#include "Inputs/buffers.h"
#define FOR_EACH(name, ...) KERNEL name(int *y, const int *x, int n) { if (int i = X; i < n) { __VA_ARGS__; } }

// CHECK: shuffles: it has a shuffle, a ballot or something else that shows which lane is which
FOR_EACH(shuffles, y[i] = __builtin_amdgcn_ds_bpermute(4, x[i]))
// CHECK: votes: it has a shuffle
FOR_EACH(votes, y[i] = __builtin_amdgcn_ballot_w64(x[i] > 0))
// CHECK: lanes: it has a shuffle
FOR_EACH(lanes, y[i] = x[i] + __builtin_amdgcn_mbcnt_lo(~0u, 0))
// CHECK: clocks: it has a shuffle
FOR_EACH(clocks, y[i] = x[i] + __builtin_readcyclecounter())
// CHECK: atomics: it has an atomic operation
FOR_EACH(atomics, __atomic_fetch_add(y + i, x[i], __ATOMIC_RELAXED))
// CHECK: fences: it has an atomic operation
FOR_EACH(fences, y[i] = x[i]; __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent"))
// CHECK: volatiles: it has a volatile access
FOR_EACH(volatiles, y[i] = ((volatile const int *)x)[i])
// CHECK: assembly: it has inline assembly
FOR_EACH(assembly, asm("v_not_b32 %0, %1" : "=v"(y[i]) : "v"(x[i])))
// CHECK: calls: it calls a function
__device__ NOINLINE int callee(int v) { return v * threadX(); }
FOR_EACH(calls, y[i] = callee(x[i]))
// CHECK: arrays: it keeps a local variable in scratch
FOR_EACH(arrays, int a[300] = {}; a[x[i]] = 1; y[i] = a[x[i + 1]])
// CHECK: dimensions: it depends on more of its launch
FOR_EACH(dimensions, y[i] = x[i] + ((const short __attribute__((address_space(4))) *)__builtin_amdgcn_dispatch_ptr())[1])

// The last of several lanes that store to one address wins.
// CHECK: scatters: neighbouring threads may store to any addresses
FOR_EACH(scatters, y[x[i]] = i)
// CHECK: collides: neighbouring threads may store to any addresses
FOR_EACH(collides, y[i % 3] = x[i])
// CHECK: some_collide: neighbouring threads may take different ways
FOR_EACH(some_collide, if (x[i] > x[i + 4096]) y[i / 64] = i)
// CHECK: may_collide: neighbouring threads may take different ways
FOR_EACH(may_collide, if (x[i] > x[i + 4096]) y[i * *x] = i)
// One neighbour would overwrite what the next has yet to read.
// CHECK: shifts: neighbouring threads may take different ways
FOR_EACH(shifts, if (x[i] > 0) y[i + 1] = y[i])
// CHECK: searches: neighbouring threads may take different ways
FOR_EACH(searches, int v = x[i]; while (v > n) v = x[v]; y[i] = v)

// A wave could not resume these loops on the slow path.
// CHECK: sums: neighbouring threads may take different ways
KERNEL sums(int *y, const int *x, int n) {
  int sum = 0;
  for (int i = X; i < n; i += 1 << 20)
    y[i] = sum += x[i];
}
// CHECK: stores_first: neighbouring threads may take different ways
KERNEL stores_first(int *y, const int *x, int n) {
  y[X] += 1;
  for (int i = X; i < n; i += __builtin_amdgcn_grid_size_x())
    y[i + n] = x[i];
}
// CHECK: loads_first: neighbouring threads may take different ways
KERNEL loads_first(int *y, const int *, int n) {
  const int first = y[X];
  for (int i = X; i < n; i += __builtin_amdgcn_grid_size_x())
    y[i] += first;
}
// The first thread of a row does not wait with the others.
// CHECK: waits: neighbouring threads may take different ways
FOR_EACH(waits, y[i] = 1; if (threadX() != 0) BARRIER; y[i + n] = x[i])

// CHECK: already: no access of neighbouring threads could be joined
using Four = int __attribute__((ext_vector_type(4)));
FOR_EACH(already, ((Four *)y)[i] = ((const Four *)x)[i])
// An unsigned index may wrap between two neighbours.
// CHECK: wraps: no access of neighbouring threads could be joined
FOR_EACH(wraps, y[unsigned(i) + unsigned(*x)] = 1)
// CHECK: gathers: accesses to memory in one wide wave {{.*}} is too small a gain
FOR_EACH(gathers, y[i] = x[i % 7] + x[i % 11] + x[i % 13] + x[i % 17])
// Only the first of the original's four waves does the work.
// CHECK: uneven: cost of a wide wave {{.*}} if only a part of it takes a branch
#define STEP v = v * v + n, v ^= v >> 3
FOR_EACH(uneven, int v = x[i]; if (threadX() < 64) STEP, STEP, STEP, STEP, STEP, STEP, STEP, STEP, STEP, STEP, STEP, STEP; y[i] = v)
// CHECK: small: its launches are too small
FOR_EACH(small, y[i] = x[i])
// CHECK: odd: no launch has a constant block of whole waves
FOR_EACH(odd, y[i] = x[i])

void launch(int *y, int blocks, int n) {
#define LAUNCH(name) name<<<blocks, 256>>>(y, y, n)
  LAUNCH(shuffles), LAUNCH(votes), LAUNCH(lanes), LAUNCH(clocks), LAUNCH(atomics), LAUNCH(fences);
  LAUNCH(volatiles), LAUNCH(assembly), LAUNCH(calls), LAUNCH(arrays), LAUNCH(dimensions);
  LAUNCH(scatters), LAUNCH(collides), LAUNCH(some_collide), LAUNCH(may_collide);
  LAUNCH(shifts), LAUNCH(searches), LAUNCH(sums);
  LAUNCH(stores_first), LAUNCH(loads_first), LAUNCH(waits), LAUNCH(already), LAUNCH(wraps), LAUNCH(gathers), LAUNCH(uneven);
  small<<<100, 256>>>(y, y, n);
  odd<<<blocks, 100>>>(y, y, n);
}
