// Prints the nanoseconds that a launch takes on the stand-in runtime, which runs nothing, and those
// that one query of that runtime takes.
#include "timing.h"

#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void fill(int *Out, int Divisor, int Value) {
  Out[(blockIdx.x * blockDim.x + threadIdx.x) / Divisor] = Value;
}

// The last of four variants, on a stream that has to be asked about capture, is the longest path.
__attribute__((noinline)) void launch(int Which, hipStream_t Stream) {
  const int Sizes[] = {64, 128, 256, 512};
  fill<<<8, Sizes[Which], 0, Stream>>>(nullptr, 3, 5);
}

template <typename Call> double timeOf(Call Once) {
  constexpr int Calls = 200'000;
  return fastest(50, Calls, [&] {
    for (int I = 0; I < Calls; ++I)
      Once();
  });
}

int main(int Argc, char **) {
  hipStream_t Stream = nullptr;
  hipStreamCaptureStatus Status{};
  if (hipStreamCreate(&Stream) != hipSuccess)
    return 1;
  std::printf("%f %f\n", timeOf([&] { launch(Argc + 2, Stream); }),
              timeOf([&] { return hipStreamIsCapturing(Stream, &Status); }));
}
