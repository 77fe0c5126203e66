// A histogram of bytes, and its total by a tree in LDS. The assert alone makes the first kernel
// ask the runtime for a hostcall buffer.
#include "device_vector.h"

#include <cassert>

constexpr unsigned Bins = 256;

__global__ void count(unsigned *Totals, const unsigned char *Bytes, unsigned Size) {
  __shared__ unsigned Local[Bins];
  assert(blockDim.x == Bins);
  Local[threadIdx.x] = 0;
  __syncthreads();
  for (unsigned I = blockIdx.x * blockDim.x + threadIdx.x; I < Size; I += gridDim.x * blockDim.x)
    atomicAdd(&Local[Bytes[I]], 1);
  __syncthreads();
  atomicAdd(&Totals[threadIdx.x], Local[threadIdx.x]);
}

__global__ void total(unsigned *Sum, const unsigned *Values, unsigned Size) {
  extern __shared__ unsigned Partial[];
  Partial[threadIdx.x] = 0;
  for (unsigned I = threadIdx.x; I < Size; I += blockDim.x)
    Partial[threadIdx.x] += Values[I];
  for (unsigned Half = blockDim.x / 2; Half != 0; Half /= 2) {
    __syncthreads();
    if (threadIdx.x < Half)
      Partial[threadIdx.x] += Partial[threadIdx.x + Half];
  }
  if (threadIdx.x == 0)
    *Sum = Partial[0];
}

int main(int Argc, char **Argv) {
  std::vector<unsigned char> Text(Argc > 1 ? std::atoi(Argv[1]) : 100000);
  for (size_t I = 0; I < Text.size(); ++I)
    Text[I] = I * I % 251;
  DeviceVector<unsigned char> Bytes(Text);
  DeviceVector<unsigned> Totals{std::vector<unsigned>(Bins)};
  DeviceVector<unsigned> Sum{std::vector<unsigned>(1)};
  count<<<104, Bins>>>(Totals.data(), Bytes.data(), Text.size());
  total<<<1, 64, 64 * sizeof(unsigned)>>>(Sum.data(), Totals.data(), Bins);
  return verdict(Sum.toHost()[0] == Text.size());
}
