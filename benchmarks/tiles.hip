// A product of matrices through tiles in LDS. Prints the nanoseconds that its one launch took.
#include "timing.h"

#include <hip/hip_runtime.h>

#include <algorithm>
#include <cstdio>

constexpr int Tile = 16;
constexpr int Size = 512;

__global__ void multiply(float *C, const float *A, const float *B, int N) {
  __shared__ float Left[Tile][Tile];
  __shared__ float Right[Tile][Tile];
  const int Row = blockIdx.y * blockDim.y + threadIdx.y;
  const int Column = blockIdx.x * blockDim.x + threadIdx.x;
  float Sum = 0;
  for (int First = 0; First < N; First += Tile) {
    Left[threadIdx.y][threadIdx.x] = A[Row * N + First + threadIdx.x];
    Right[threadIdx.y][threadIdx.x] = B[(First + threadIdx.y) * N + Column];
    __syncthreads();
    for (int K = 0; K < Tile; ++K)
      Sum += Left[threadIdx.y][K] * Right[K][threadIdx.x];
    __syncthreads();
  }
  C[Row * N + Column] = Sum;
}

int main() {
  float *A = nullptr;
  if (hipMallocManaged(&A, 2 * Size * Size * sizeof *A) != hipSuccess)
    return 1;
  std::fill_n(A, Size * Size, 1);
  const dim3 Grid(Size / Tile, Size / Tile);
  const auto Launch = [&] { multiply<<<Grid, dim3(Tile, Tile)>>>(A + Size * Size, A, A, Size); };
  std::fprintf(stderr, "%f\n", fastest(3, 1, Launch));
}
