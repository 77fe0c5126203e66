// Prints the nanoseconds for one element of y += a * x: as a kernel, and as a loop on the host.
#include "timing.h"

#include <hip/hip_runtime.h>

#include <algorithm>
#include <cstdio>

constexpr unsigned Size = 1 << 25;

__global__ void kernel(float *Y, const float *X, float A, unsigned Count) {
  const unsigned I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < Count)
    Y[I] += A * X[I];
}

__attribute__((noinline)) void loop(float *Y, const float *X, float A, unsigned Count) {
  for (unsigned I = 0; I < Count; ++I)
    Y[I] += A * X[I];
}

int main() {
  float *X = nullptr;
  float *Y = nullptr;
  if (hipMallocManaged(&X, Size * sizeof *X) != hipSuccess ||
      hipMallocManaged(&Y, Size * sizeof *Y) != hipSuccess)
    return 1;
  std::fill_n(X, Size, 1);
  std::fill_n(Y, Size, 1);
  const double Verified = fastest(4, Size, [&] { kernel<<<Size / 256, 256>>>(Y, X, 2, Size); });
  const double Native = fastest(4, Size, [&] { loop(Y, X, 2, Size); });
  std::fprintf(stderr, "%f %f %zu\n", Verified, Native, 2 * Size * sizeof(float));
}
