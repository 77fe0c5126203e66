// Divisions whose reciprocals come from the host give the stock kernel's results, for the dividends
// and divisors at which such a reciprocal is most likely to be off.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: gridfold cc --strict -v %mini -O2 %s %standin -o program 2>&1 | FileCheck %s --check-prefix=BUILT
// RUN: gridfold verify %mini -O2 %s | FileCheck %s
// RUN: gridfold verify --machine %mini -O2 %s | FileCheck %s
// RUN: gridfold verify --machine %mini -O2 -fgpu-rdc %s | FileCheck %s
// The GPU whose code is run is decided first in one of these, and last in the other.
// RUN: gridfold verify --machine %mini --offload-arch=gfx906 -O2 %s | FileCheck %s
// RUN: gridfold verify --machine %mini --offload-arch=gfx942 -O2 %s | FileCheck %s
//
// A recording of the variants has the program's own arguments only.
// RUN: gridfold record -o facts.json -- ./program > /dev/null
// RUN: gridfold cc --strict --facts facts.json %mini -O2 -c %s -o again.o 2>&1 | count 0
#include "mini_hip.h"
extern "C" int hipMalloc(void *, size_t);

template <typename T> __device__ T dividend(T d) {
  using U = unsigned long;
  const U i = threadX(), top = U(1) << (8 * sizeof(T) - 1), bases[]{0, top, top / 2, U(d) * 977};
  return i < 32 ? bases[i / 8] + i % 8 - 4 : i * 0x9E3779B97F4A7C15 >> (i - 32);
}
// The last multiples of the divisor before the ends of the type come from a first division. The
// `&` keeps the divisor from being taken for a size, which the guard would hold to 2^28.
template <typename T> __global__ void divide(T *p, T d) {
  T n = dividend(d), below = (unsigned long)(n / d * d) - 1;
  p += 4 * threadX();
  p[0] = n / d, p[1] = n % d, p[2] = below / d, p[3] = below % d + (d & n);
}
// BUILT-DAG: divide<int> on gfx90a: values from the host: 2
// BUILT-DAG: divide<unsigned int> on gfx90a: values from the host: 3
// BUILT-DAG: divide<long> on gfx90a: values from the host: 2
// BUILT-DAG: divide<unsigned long> on gfx90a: values from the host: 3
template <typename T> NOINLINE void sweep(void *p) {
  auto Launch = [&](volatile long d) { divide<<<1, 64>>>((T *)p, (T)d); };
  for (long power = 2; power < 1L << 31; power *= 2)
    Launch(power - 1), Launch(power), Launch(power + 1), Launch(power + power / 3);
  Launch(0x7FFFFFFF);
  // The original takes these.
  Launch(0x80000000), Launch(-3), Launch(0x1FFFFFFF0);
}
// CHECK-COUNT-4: same {{ *}}divide<{{.*}}>: 124 of 124 launches compared, 121 took a variant

struct Shape {
  char Tag;
  short Depth;
  int Sizes[2];
};
// BUILT-DAG: fields on gfx90a: values from the host:
// CHECK: same {{ *}}fields: 3 of 3 launches compared, 2 took a variant
__global__ void fields(int *p, Shape s, int groups) {
  int i = threadX();
  p[i] = groups == 0 ? 0 : i / (s.Sizes[0] * s.Sizes[1]) + i % (s.Depth / groups + 1);
}

// BUILT-DAG: sizes on gfx90a: values from the host:
// CHECK: same {{ *}}sizes: 2 of 2 launches compared, 2 took a variant
__global__ void sizes(unsigned *p) { p[threadX()] = p[threadX()] * 77777 / blockSizeX() + 9; }

// Each GPU would ask for other values.
// CHECK: same {{ *}}byProcessor: 1 of 1 launches compared, 1 took a variant
__global__ void byProcessor(unsigned *p, unsigned a, unsigned b) {
#ifdef __gfx90a__
  p[threadX()] = (threadX() << 20) / a;
#else
  p[threadX()] = (threadX() << 20) / b;
#endif
}

// The host cannot know these divisors.
// RUN: gridfold cc --strict -v --only 'unknown*' %mini -O2 -c %s -o unknown.o 2>&1 | not grep 'from the host'
// CHECK: same {{ *}}unknown:
__global__ void unknown(int *p, const int *q, int d) {
  p[globalId()] = p[1] / (*q | 1) + 1000 / (d + int(threadX()));
}

int main(int count, char **) {
  int *p;
  hipMalloc(&p, 4096);
  sweep<int>(p), sweep<unsigned>(p), sweep<long>(p), sweep<unsigned long>(p);
  volatile int groups = 2;
  fields<<<1, 64>>>(p, {1, 9, {3, 5}}, groups);
  fields<<<1, 64>>>(p, {1, 300, {1, 7}}, groups);
  // The host must not divide by a zero that the kernel never divides by.
  groups = 0;
  fields<<<1, 64>>>(p, {1, 9, {3, 5}}, groups);
  for (volatile int threads = 7; threads < 100; threads = threads * 9)
    sizes<<<1, threads>>>((unsigned *)p);
  byProcessor<<<1, 64>>>((unsigned *)p, count + 2, count + 6);
  unknown<<<1, 64>>>(p + 128, p, count);
}
