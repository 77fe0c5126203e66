// Prints the nanoseconds for one element of y += a * x: as a kernel, and as a loop on the host.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <chrono>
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

template <typename Work> double fastest(Work Run) {
  double Best = 1e9;
  for (int Round = 0; Round < 4; ++Round) {
    const auto Start = std::chrono::steady_clock::now();
    Run();
    const std::chrono::duration<double, std::nano> Time = std::chrono::steady_clock::now() - Start;
    Best = std::min(Best, Time.count() / Size);
  }
  return Best;
}

int main() {
  float *X = nullptr;
  float *Y = nullptr;
  if (hipMallocManaged(&X, Size * sizeof *X) != hipSuccess ||
      hipMallocManaged(&Y, Size * sizeof *Y) != hipSuccess)
    return 1;
  std::fill_n(X, Size, 1);
  std::fill_n(Y, Size, 1);
  const double Verified = fastest([&] { kernel<<<Size / 256, 256>>>(Y, X, 2, Size); });
  const double Native = fastest([&] { loop(Y, X, 2, Size); });
  std::fprintf(stderr, "%f %f %zu\n", Verified, Native, 2 * Size * sizeof(float));
}
