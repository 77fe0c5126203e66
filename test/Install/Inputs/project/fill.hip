#include "kernels.h"
__global__ void fill(int *P) { P[globalId()] = 1; }
void fromStatic() { fill<<<2, Block>>>(nullptr); }
