// A matrix product in which each thread keeps a tile of the result in registers. With no launch
// bound, the compiler must leave room for 1024 threads, and spills.
#include "device_vector.h"

#include <algorithm>

constexpr int Tile = 12;

__global__ void multiply(float *C, const float *A, const float *B, int Size) {
  const int Row = (blockIdx.y * blockDim.y + threadIdx.y) * Tile;
  const int Column = (blockIdx.x * blockDim.x + threadIdx.x) * Tile;
  float Sums[Tile][Tile] = {};
  for (int K = 0; K < Size; ++K)
#pragma unroll
    for (int I = 0; I < Tile; ++I)
#pragma unroll
      for (int J = 0; J < Tile; ++J)
        Sums[I][J] += A[K * Size + Row + I] * B[K * Size + Column + J];
#pragma unroll
  for (int I = 0; I < Tile; ++I)
#pragma unroll
    for (int J = 0; J < Tile; ++J)
      C[(Row + I) * Size + Column + J] = Sums[I][J];
}

int main(int Argc, char **Argv) {
  const int Blocks = Argc > 1 ? std::max(std::atoi(Argv[1]), 1) : 1;
  const int Size = Blocks * 16 * Tile;
  const std::vector<float> Twos(Size * Size, 2);
  DeviceVector<float> A(Twos);
  DeviceVector<float> C(Twos);
  multiply<<<dim3(Blocks, Blocks), dim3(16, 16)>>>(C.data(), A.data(), A.data(), Size);
  const std::vector<float> Product = C.toHost();
  return verdict(std::count(Product.begin(), Product.end(), 4.0F * Size) == Size * Size);
}
