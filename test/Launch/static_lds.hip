// A known block lets the back end move a private array into LDS. A variant that does so must not be
// given a launch that adds dynamic LDS, since the two may no longer fit.
// RUN: gridfold cc --strict -v %mini -O3 %s %standin -o %t 2>&1 | FileCheck %s
// RUN: %t | FileCheck %s --check-prefix=TAKEN
#include "mini_hip.h"

struct Pair {
  int key;
  float weight;
};
template <int> __attribute__((amdgpu_waves_per_eu(1, 2))) __global__ void tally(const unsigned *in, int *out, int n) {
  Pair bins[8];
#pragma nounroll
  for (int i = 0; i < n; ++i)
    bins[in[i] / blockSizeX() % blockSizeX()].key = i;
  out[threadX()] = bins[in[threadX()]].key + bins[in[threadX() + 256]].weight;
}

static void (*volatile opaque)(const unsigned *, int *, int) = tally<1>;

int main(int argc, char **) {
  // CHECK-DAG: tally<0> on gfx90a: variant declined: LDS bytes 0 -> 16384, and a launch may add dynamic LDS
  // TAKEN: launch _Z5tallyILi0EEvPKjPii module
  tally<0><<<4, 256, 56 * 1024 * argc>>>(nullptr, nullptr, argc);
  // CHECK-DAG: tally<1> on gfx90a: variant for
  // TAKEN-NEXT: launch _Z5tallyILi1EEvPKjPii.gridfold.1 module
  // TAKEN-NEXT: launch _Z5tallyILi1EEvPKjPii module
  tally<1><<<4, 256>>>(nullptr, nullptr, argc);
  opaque<<<4, 256, 4>>>(nullptr, nullptr, argc);
}
