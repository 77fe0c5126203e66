// The IR leaves these results open, and a GPU does not. Both engines give the GPU's.
// RUN: gridfold verify --skip '*' %mini -O2 %s | grep ^of > %t.ir && FileCheck %s < %t.ir
// RUN: gridfold verify --machine --skip '*' %mini -O2 %s | grep ^of | diff %t.ir -
// CHECK: of float 3e+09: {{.*}} 2147483647 3000000000 3000000000 3000000000
// CHECK: of float -3e+09: {{.*}} -2147483648 0 -3000000000
// CHECK: of float nan: 0 0 0 0 0 0 0 0
// CHECK: of double 1e+30: {{.*}} 2147483647 4294967295
// CHECK: of shifts by 65: 128 32 -32 128 32 -32
#include "mini_hip.h"
extern "C" int hipMalloc(void *, size_t);

template <class T> __global__ void convert(long *out, double given) {
  const T x = given;
  *(signed char *)out = x, *(unsigned char *)(out + 1) = x;
  *(short *)(out + 2) = x, *(unsigned short *)(out + 3) = x;
  out[4] = (int)x, out[5] = (unsigned)x, out[6] = (long)x, out[7] = (unsigned long)x;
}
__global__ void shift(long *out, int x, long y, int n) {
  out[0] = x << n, out[1] = (unsigned)x >> n, out[2] = -x >> n;
  out[3] = y << n, out[4] = (unsigned long)y >> n, out[5] = -y >> n;
}

long *out;
void show(int count) {
  for (int i = 0; i < count; ++i)
    printf(i + 1 < count ? " %ld" : " %ld\n", out[i]);
}
int main() {
  hipMalloc(&out, 64);
  const double values[] = {3e9, -3e9, __builtin_nan(""), 1e30, -1e30, 300.7, -1.5, 40000, -40000, 7e4, 1e19};
  for (double x : values)
    convert<float><<<1, 1>>>(out, x), printf("of float %g:", x), show(8);
  for (double x : values)
    convert<_Float16><<<1, 1>>>(out, x), printf("of half %g:", x), show(8);
  for (double x : values)
    convert<double><<<1, 1>>>(out, x), printf("of double %g:", x), show(8);
  shift<<<1, 1>>>(out, 64, 64, 65), printf("of shifts by 65:"), show(6);
}
