// Running totals, with rocPRIM.
#include "../device_vector.h"

#include <rocprim/rocprim.hpp>

#include <numeric>

hipError_t totals(void *Scratch, size_t &ScratchBytes, const int *In, int *Out, size_t Count) {
  return rocprim::inclusive_scan(Scratch, ScratchBytes, In, Out, Count, rocprim::plus<int>());
}

int main() {
  std::vector<int> Values(100000, 3);
  DeviceVector<int> In(Values);
  DeviceVector<int> Out(Values);
  size_t Bytes = 0;
  check(totals(nullptr, Bytes, In.data(), Out.data(), Values.size()));
  DeviceVector<char> Scratch{std::vector<char>(Bytes)};
  check(totals(Scratch.data(), Bytes, In.data(), Out.data(), Values.size()));
  std::partial_sum(Values.begin(), Values.end(), Values.begin());
  return verdict(Out.toHost() == Values);
}
