// What the fuzzers' first inputs are made from.
#include "mini_hip.h"

__device__ NOINLINE int helper(int X) { return X + blockSizeX(); }
__global__ __launch_bounds__(256) void kernel(int *P, int N) { P[globalId()] = helper(N); }
void launch(int *P) { kernel<<<4, 64>>>(P, 7); }
