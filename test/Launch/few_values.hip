// Where the host lets only a few values of an argument through, each gets a variant.
// RUN: gridfold cc --strict -v %mini -O3 %s %standin -o %t 2>&1 | FileCheck %s
// RUN: for size in 3 10 24; do gridfold verify -- %t $size 5 | grep -A1 'same *listed' | grep 'took variant'; done
#include "mini_hip.h"
extern "C" int hipMalloc(void *, size_t);

#define KERNEL(name) extern "C" __global__ void name(int *p, int size) { \
  int i = threadX(), sum = 0; \
  for (int step = size / 2; step != 0; step /= 2) sum += p[i / size + step] % size; \
  p[i + 1024] = sum; \
}
KERNEL(listed) KERNEL(switched) KERNEL(open_ended) KERNEL(only_compared)

// CHECK-DAG: listed on gfx90a: variant for {{.*}}argument 1 = 3{{$}}
// CHECK-DAG: listed on gfx90a: variant for {{.*}}argument 1 = 10{{$}}
// CHECK-DAG: listed on gfx90a: variant for {{.*}}argument 1 = 24{{$}}
NOINLINE void viaHelper(int *p, int size) { listed<<<1, 64>>>(p, size); }

// CHECK-DAG: switched on gfx90a: variant for {{.*}}argument 1 = 5{{$}}
// CHECK-DAG: switched on gfx90a: variant for {{.*}}argument 1 = 7{{$}}
// CHECK-DAG: open_ended on gfx90a: variant for {{.*}}argument 1 = {{[0-9]+\.\.}}
// CHECK-DAG: only_compared on gfx90a: variant for {{.*}}argument 1 = {{[0-9]+\.\.}}
int main(int, char **argv) {
  int *p, size = atoi(argv[1]), other = atoi(argv[2]), third = atoi(argv[2]);
  hipMalloc(&p, 8192);
  if (size != 3 && size != 10 && size != 24)
    return 1;
  viaHelper(p, size);
  switch (other) {
  case 5:
  case 7:
    switched<<<1, 64>>>(p, other);
  }
  if (third == 5 || third == 9 || third > 100)
    open_ended<<<1, 64>>>(p, third);
  if (third == 5 || third == 9)
    printf("a usual size\n");
  only_compared<<<1, 64>>>(p, third);
}
