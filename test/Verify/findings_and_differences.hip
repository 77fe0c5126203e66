// A fault of the program excuses a difference between the builds, unless it is only suspected.
// RUN: verify() { %exits $1 gridfold verify ${@:3} %plant %hip -O2 -w %s -- $2; }
// RUN: verify 1 stray | FileCheck %s --check-prefix=SURE
// RUN: verify 3 stray --allow out-of-bounds | FileCheck %s --check-prefix=SURE
// SURE: undecided  gather: the builds differ, but even without gridfold a thread reads 4 bytes at
//
// After a sampled launch, the indices in memory are not those of a real run.
// RUN: verify 1 stray --max-groups 2 | FileCheck %s --check-prefix=SAMPLED --implicit-check-not=out-of-bounds
// SAMPLED: different  gather
//
// The compiler may assume that no index overflows, so the builds need not agree if one does.
// RUN: verify 3 overflow --max-groups 2 | FileCheck %s --check-prefix=OVERFLOW --implicit-check-not=index-overflow
// OVERFLOW: undecided  gather: the builds differ, but with what earlier launches left unfinished a thread overflows
#include <hip/hip_runtime.h>

__global__ void fill(int *index, int value) { index[blockIdx.x] = value; }

__global__ void gather(int *out, const int *index, int scale) {
  int value = out[index[0] * scale];
#ifdef PLANTED
  value += PLANTED;
#endif
  out[0] = value;
}

int main(int, char **argv) {
  int *out, *index;
  hipMalloc(&out, 64), hipMalloc(&index, 4096);
  const bool overflows = argv[1][0] == 'o';
  fill<<<1024, 1>>>(index, overflows ? 1 << 16 : 16);
  gather<<<1, 1>>>(out, index, overflows ? 1 << 16 : 1);
}
