// The facts of each launch would lead LLVM to other bits than the GPU's.
// RUN: gridfold verify --machine --min-gain 0 --max-groups 2 %hip -O3 %s > %t.said 2>&1 && FileCheck %s --check-prefixes=CHECK,MACHINE < %t.said
// RUN: %if llvm-19 %{ true %} %else %{ grep 'same *remainder: .* 1 took a variant' %t.said %}
// RUN: gridfold verify --machine --min-gain 0 --max-groups 2 %hip -O3 -ffp-contract=fast %s 2>&1 | FileCheck %s --check-prefixes=CHECK,MACHINE
// RUN: gridfold verify --machine --min-gain 0 --max-groups 2 %hip -O3 -fgpu-rdc %s 2>&1 | FileCheck %s --check-prefixes=CHECK,MACHINE
// RUN: gridfold verify --min-gain 0 --max-groups 2 %hip -O2 -g %s 2>&1 | FileCheck %s
//
// Fast math may round otherwise, but an infinity must not take the stores away.
// RUN: gridfold verify --machine --min-gain 0 --max-groups 2 %hip -O3 -ffast-math -w -DFAST %s 2>&1 | FileCheck %s --check-prefix=FAST
// FAST: infinite 7f800000
// FAST: same infinite: 1 of 1 launches compared, 1 took a variant
#include <hip/hip_runtime.h>

#include <cfloat>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#define ID (blockIdx.x * blockDim.x + threadIdx.x)

template <typename T> T *shared(size_t Count, T (*Make)(size_t)) {
  T *p;
  (void)hipMallocManaged(&p, Count * sizeof(T));
  for (size_t i = 0; i < Count; ++i)
    p[i] = Make(i);
  return p;
}

// The grid leaves the dividend 24 bits, and the back end would divide it as a float.
// CHECK: remainder 2
__global__ void remainder(unsigned *out, const unsigned char *period) { out[ID % 256] = ID % *period; }
// CHECK: quotient 69868
__global__ void quotient(unsigned *out, unsigned total) { out[ID] = total / (threadIdx.x + 1); }

// Unrolled, its products would be vectorised and no longer fused.
// CHECK: dot 0 differ
__global__ void dot(float *out, const float *x, int length) {
  float sum = 0;
  for (int j = 0; j < length; ++j)
    sum += x[ID + j] * x[j];
  out[ID] = sum;
}
// Without the product by 1, the other one would be fused. Two constant factors would be rounded.
// MACHINE: scaled 0x0p+0
__global__ void scaled(float *y, float x, float a, float b) { y[ID] = a * x + b * y[ID]; }
// CHECK: offset 0x1p-26
__global__ void offset(float *y, float a, float b, int n) { y[ID % n] += a * b; }
// With a numerator of 1 it would be an approximate reciprocal root.
// CHECK: root 0 differ
__global__ void root(double *p, double charge) { p[ID] = charge / sqrt(p[ID]); }
// A product by 1 quiets a NaN.
// CHECK: quieted 7fe00000
__global__ void quieted(float *p, float by) { p[ID] *= by; }

// These are poison in the IR, and the stores would go with them.
// CHECK: clamped 0 7
__global__ void clampedBelow(unsigned *p, float a) { p[ID] = __float2uint_rn(a); }
__global__ void clampedAbove(int *p, float most) { p[ID] = min(p[ID], __float2int_rz(most)); }
// CHECK: shifted 14
__global__ void shifted(int *p, int by) { p[ID] <<= by; }
// CHECK: negated -2147483648
__global__ void negated(int *p, int a, int by) { p[ID] = a / by; }

// These two get no variant. A dividend of 1 would turn the division into a comparison, and hide the zero.
__global__ void undivided(unsigned *p, unsigned a, unsigned by) { p[ID] = a / by; }
// Nothing says what a register holds above a byte.
__global__ void counted(int *p, char a) { p[ID] = char(__builtin_ctz(char(a - threadIdx.x))); }

// The product wraps, although no thread's index is negative.
// CHECK: hashed -10
__global__ void hashed(int *p) { p[ID] = int(ID) * 1103515245 % 11; }

__global__ void infinite(float *p, float by, int n) { p[ID % n] /= by; }

int main() {
#ifdef FAST
  float *ones = shared<float>(64, [](size_t) { return 1.0f; });
  infinite<<<1, 64>>>(ones, 0.0f, 64);
  return printf("infinite %x\n", *(unsigned *)ones) < 0;
#endif
  const auto seven = [](size_t) { return 7; };
  auto *words = shared<unsigned>(256, [](size_t) { return 99u; });
  remainder<<<65536, 256>>>(words, shared<unsigned char>(1, [](size_t) -> unsigned char { return 3; }));
  printf("remainder %u\n", words[254]);
  quotient<<<1, 256>>>(words, 16000000);
  printf("quotient %u\n", words[228]);

  auto *x = shared<float>(256, [](size_t) -> float { return drand48(); });
  auto *sums = shared<float>(256, [](size_t) { return 0.0f; });
  volatile int length = 8;
  dot<<<2, 64>>>(sums, x, 8);
  dot<<<1, 128>>>(sums + 128, x, length);
  int differ = 0;
  for (int i = 0; i < 128; ++i)
    differ += sums[i] != sums[i + 128];
  printf("dot %d differ\n", differ);

  auto *y = shared<float>(128, [](size_t i) { return i < 64 ? 10.0f : -1.0f; });
  scaled<<<1, 64>>>(y, y[64], 1.0f, 0.1f);
  printf("scaled %a\n", y[0]);
  offset<<<1, 64>>>(y + 64, 10.0f, 0.1f, 64);
  printf("offset %a\n", y[64]);
  auto *d = shared<double>(128, [](size_t i) { return i + 1.0; });
  root<<<2, 64>>>(d, 1.0);
  differ = 0;
  for (int i = 0; i < 128; ++i)
    differ += d[i] != 1 / std::sqrt(i + 1.0);
  printf("root %d differ\n", differ);
  words[0] = 0x7fa00000;
  quieted<<<1, 64>>>((float *)words, 1.0f);
  printf("quieted %x\n", words[0]);

  int *p = shared<int>(64, seven);
  clampedBelow<<<1, 64>>>(words, -1.0f);
  clampedAbove<<<1, 64>>>(p, FLT_MAX);
  printf("clamped %u %d\n", words[0], p[0]);
  shifted<<<1, 64>>>(p, 33);
  printf("shifted %d\n", p[0]);
  negated<<<1, 64>>>(p, INT_MIN, -1);
  printf("negated %d\n", p[0]);
  hashed<<<1, 64>>>(p);
  printf("hashed %d\n", p[2]);
  undivided<<<1, 64>>>(words, 1, 0);
  counted<<<1, 64>>>(p, 0);
}
// LLVM 19 may get this original wrong, so it has no variant there.
// CHECK-DAG: same remainder: 1 of 1 launches compared
// CHECK-DAG: same dot: 2 of 2 launches compared, 2 took a variant
// CHECK-DAG: same scaled: 1 of 1 launches compared, 1 took a variant
// CHECK-DAG: same offset: 1 of 1 launches compared, 1 took a variant
// CHECK-DAG: same root: 1 of 1 launches compared, 1 took a variant
// CHECK-DAG: same quieted: 1 of 1 launches compared, 1 took a variant
// CHECK-DAG: same clampedBelow: 1 of 1 launches compared, 1 took a variant
// CHECK-DAG: same clampedAbove: 1 of 1 launches compared, 1 took a variant
// CHECK-DAG: same shifted: 1 of 1 launches compared, 1 took a variant
// CHECK-DAG: same hashed: 1 of 1 launches compared, 1 took a variant
// CHECK-DAG: same undivided: 1 of 1 launches compared, 0 took a variant
// CHECK-DAG: same counted: 1 of 1 launches compared, 0 took a variant
// CHECK: Verdict: same
