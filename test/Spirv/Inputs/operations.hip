#include "mini_hip.h"
extern "C" int hipMalloc(void *, size_t);

struct __attribute__((packed)) Packed { char tag; int value; };
__device__ int twice(int x) { return 2 * x; }
__device__ int next(int x) { return x + 1; }
__device__ int (*table[2])(int) = {twice, next};

__global__ void run(int *p, Packed packed, unsigned big) {
  __atomic_store_n(p, 5, __ATOMIC_RELEASE);
  __atomic_fetch_max(p, 9, __ATOMIC_RELAXED);
  int expected = 0;
  __atomic_compare_exchange_n(p + 1, &expected, 7, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
  __atomic_compare_exchange_n(p + 1, &expected, 1, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
  p[2] = blockSizeX() + __builtin_amdgcn_grid_size_x() + 1;
  p[3] = __atomic_load_n(p + 1, __ATOMIC_ACQUIRE) + 1;
  p[4] = table[packed.tag](6);
  p[5] = packed.value;
  p[6] = __builtin_mul_overflow(big, 2U, reinterpret_cast<unsigned *>(p + 7));
}

int main() {
  int *p;
  hipMalloc(&p, 64);
  run<<<1, 1>>>(p, {0, 42}, 0x80000001);
  printf("%d %d %d %d %d %d %d %d\n", p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7]);
}
