#include "kernels.h"
__device__ int helper() { return blockSizeX(); }
