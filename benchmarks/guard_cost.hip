// Prints the nanoseconds that one launch takes on the stand-in runtime, which does nothing.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

__global__ void fill(int *Out, int Divisor, int Value) {
  Out[(blockIdx.x * blockDim.x + threadIdx.x) / Divisor] = Value;
}

// The last of four variants, on a stream that has to be asked about capture, is the longest path.
__attribute__((noinline)) void launch(int Which, hipStream_t Stream) {
  const int Sizes[] = {64, 128, 256, 512};
  fill<<<8, Sizes[Which], 0, Stream>>>(nullptr, 3, 5);
}

int main(int Argc, char **) {
  constexpr int Launches = 2'000'000;
  hipStream_t Stream = nullptr;
  if (hipStreamCreate(&Stream) != hipSuccess)
    return 1;
  double Best = 1e9;
  for (int Round = 0; Round < 9; ++Round) {
    const auto Start = std::chrono::steady_clock::now();
    for (int I = 0; I < Launches; ++I)
      launch(Argc + 2, Stream);
    const std::chrono::duration<double, std::nano> Time = std::chrono::steady_clock::now() - Start;
    Best = std::min(Best, Time.count() / Launches);
  }
  std::printf("%f\n", Best);
}
