#include "mini_hip.h"
__global__ void scale(int *p) { p[globalId()] *= 3; }
__global__ void idle() {}
void run(int *p) {
  scale<<<4, 64>>>(p);
  idle<<<1, 8>>>();
}
