// Heat spreading on a plate whose edges wrap around. The plate's size is a constant in the host
// code, but the kernel gets it as an argument, and divides by it.
#include "device_vector.h"

#include <cmath>
#include <numeric>

__global__ void diffuse(float *Next, const float *Now, int Width, int Height, float Rate) {
  const int X = blockIdx.x * blockDim.x + threadIdx.x;
  const int Y = blockIdx.y * blockDim.y + threadIdx.y;
  if (X >= Width || Y >= Height)
    return;
  auto At = [&](int DX, int DY) {
    return Now[(Y + DY + Height) % Height * Width + (X + DX + Width) % Width];
  };
  const float Around = At(-1, 0) + At(1, 0) + At(0, -1) + At(0, 1);
  Next[Y * Width + X] = At(0, 0) + Rate * (Around - 4 * At(0, 0));
}

static void step(float *Next, const float *Now, int Width, int Height) {
  const dim3 Block(32, 8);
  const dim3 Grid((Width + Block.x - 1) / Block.x, (Height + Block.y - 1) / Block.y);
  diffuse<<<Grid, Block>>>(Next, Now, Width, Height, 0.2F);
}

int main() {
  constexpr int Width = 256;
  constexpr int Height = 128;
  std::vector<float> Plate(Width * Height);
  Plate[0] = 1000;
  DeviceVector<float> A(Plate);
  DeviceVector<float> B(Plate);
  for (int Round = 0; Round < 10; ++Round) {
    step(B.data(), A.data(), Width, Height);
    step(A.data(), B.data(), Width, Height);
  }
  Plate = A.toHost();
  const double Heat = std::accumulate(Plate.begin(), Plate.end(), 0.0);
  return verdict(std::abs(Heat - 1000) < 0.1 && Plate[0] < 100);
}
