#include "kernels.h"
__device__ int helper();
void fromStatic(), fromShared();
__global__ void linked(int *P) { P[globalId()] = helper(); }
int main() {
  fromStatic();
  fromShared();
  scale<int><<<4, 32>>>(nullptr, 3);
  linked<<<5, 256>>>(nullptr);
}
