// A layer's output gets a bias for each channel, and its negative values are scaled down. Each
// thread moves one float, where the GPU could move four at once.
#include "device_vector.h"

__global__ void activate(float *Out, const float *In, const float *Bias, int Size, int Channels) {
  const int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I >= Size)
    return;
  const float Sum = In[I] + Bias[I % Channels];
  Out[I] = Sum > 0 ? Sum : 0.125F * Sum;
}

int main(int Count, char **Words) {
  const int Rows = Count > 1 ? std::atoi(Words[1]) : 1001;
  const int Channels = Count > 2 ? std::atoi(Words[2]) : 768;
  const int Size = Rows * Channels;
  std::vector<float> Bias(Channels);
  for (int C = 0; C < Channels; ++C)
    Bias[C] = static_cast<float>(C % 2 == 0 ? C : -C - 8);
  DeviceVector<float> In(std::vector<float>(Size, 1));
  DeviceVector<float> Out{std::vector<float>(Size)};
  DeviceVector<float> OnDevice(Bias);
  activate<<<(Size + 255) / 256, 256>>>(Out.data(), In.data(), OnDevice.data(), Size, Channels);
  const std::vector<float> Result = Out.toHost();
  bool Passed = true;
  for (int I = 0; I < Size; ++I) {
    const float Sum = 1 + Bias[I % Channels];
    Passed &= Result[I] == (Sum > 0 ? Sum : Sum / 8);
  }
  return verdict(Passed);
}
