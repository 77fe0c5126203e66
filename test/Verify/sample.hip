// Even steps through this grid would land in its first and last columns only.
// RUN: gridfold verify --max-groups 4 %hip -O2 -w %s | grep -x '4 blocks, the first and the last, in 4 columns'
#include <hip/hip_runtime.h>

#include <cstdio>
#include <set>

__global__ void mark(bool *ran) { ran[blockIdx.y * 80 + blockIdx.x] = true; }

int main() {
  bool *ran;
  hipMallocManaged(&ran, 2400), hipMemset(ran, 0, 2400);
  mark<<<dim3(80, 30), 1>>>(ran);
  hipDeviceSynchronize();
  std::set<int> blocks, columns;
  for (int i = 0; i < 2400; ++i)
    if (ran[i])
      blocks.insert(i), columns.insert(i % 80);
  std::printf("%zu blocks, %s, in %zu columns\n", blocks.size(),
              ran[0] && ran[2399] ? "the first and the last" : "not both ends", columns.size());
}
