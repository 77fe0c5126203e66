// Prints the nanoseconds that a launch takes, with arguments that change every time.
#include "timing.h"

#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void kernel(float *, int, int, size_t, float, double, int) {}

int main() {
  constexpr int Launches = 1'000'000;
  std::fprintf(stderr, "%f\n", fastest(5, Launches, [] {
                 for (int N = 1; N <= Launches; ++N)
                   kernel<<<N, 32 * (1 + N % 8)>>>(nullptr, N, 1, N, 2, 3, 4);
               }));
}
