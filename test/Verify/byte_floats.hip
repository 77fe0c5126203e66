// Floats of 8 bits. CDNA 3's have an exponent bias that is higher by one, and no -0.
// DEFINE: %{run} = gridfold verify --machine %mini --no-offload-arch=all -O2 %s
// RUN: %{run} --offload-arch=gfx942 | FileCheck %s --check-prefix=FNUZ
// RUN: %if !llvm-19 %{ %{run} --offload-arch=gfx950 | FileCheck %s --check-prefix=OCP %}
// RUN: %{run} --offload-arch=gfx1201 | FileCheck %s --check-prefix=OCP

// FNUZ: numbers 1 0.5 -1.5 224 -1.5 28672
// FNUZ: words 404c5678 12340042
// OCP: numbers 2 1 -3 448 -3 57344
// OCP: words 38445678 1234803e
#include "mini_hip.h"
extern "C" int hipMalloc(void *, size_t);

__global__ void convert(float *numbers, int *words, int bytes, int brains, float one) {
#ifdef __HIP_DEVICE_COMPILE__
  const auto upper = __builtin_amdgcn_cvt_pk_f32_fp8(bytes, true);
  numbers[0] = __builtin_amdgcn_cvt_f32_fp8(bytes, 0);
  numbers[1] = __builtin_amdgcn_cvt_f32_fp8(bytes, 1);
  numbers[2] = upper[0];
  numbers[3] = upper[1];
  numbers[4] = __builtin_amdgcn_cvt_f32_bf8(brains, 2);
  numbers[5] = __builtin_amdgcn_cvt_pk_f32_bf8(brains, false)[1];
  // 1.0625 lies half-way between two of them.
  words[0] = __builtin_amdgcn_cvt_pk_fp8_f32(3 * one, 1.0625f * one, 0x12345678, true);
  words[1] = __builtin_amdgcn_cvt_pk_bf8_f32(1.5f * one, -0.0f * one, 0x12345678, false);
#endif
}

int main() {
  float *numbers;
  int *words;
  hipMalloc(&numbers, 24);
  hipMalloc(&words, 8);
  convert<<<1, 1>>>(numbers, words, 0x7EC43840, 0x00C27B00, 1);
  printf("numbers");
  for (int i = 0; i < 6; ++i)
    printf(" %g", numbers[i]);
  printf("\nwords %08x %08x\n", words[0], words[1]);
}
