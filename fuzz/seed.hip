// What the fuzzers' first inputs are made from.
#include "mini_hip.h"

__device__ NOINLINE int helper(int X) { return X + blockSizeX(); }
__global__ __attribute__((amdgpu_flat_work_group_size(64, 256), amdgpu_waves_per_eu(2, 4),
                          amdgpu_max_num_work_groups(32))) void
kernel(int *P, int N) {
  P[globalId()] = helper(N);
}
void launch(int *P) { kernel<<<4, 64>>>(P, 7); }
