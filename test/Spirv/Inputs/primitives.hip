#include <hip/hip_runtime.h>
#include <rocprim/rocprim.hpp>

#include <cstdio>
#include <numeric>

int main() {
  constexpr size_t count = 5000;
  size_t bytes = 1 << 20;
  int *in, *out, *scratch;
  for (int **array : {&in, &out, &scratch})
    hipMallocManaged(array, bytes);
  std::iota(in, in + count, 0);
  rocprim::reduce(scratch, bytes, in, out, 0, count, rocprim::plus<int>());
  std::printf("sum %d, ", *out);
  rocprim::inclusive_scan(scratch, bytes, in, out, count, rocprim::plus<int>());
  std::printf("scan %d %d\n", out[100], out[count - 1]);
}
