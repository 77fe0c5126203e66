// A radix sort of keys, with rocPRIM.
#include "../device_vector.h"

#include <rocprim/rocprim.hpp>

#include <algorithm>
#include <random>

hipError_t sort(void *Scratch, size_t &ScratchBytes, const unsigned *In, unsigned *Out,
                size_t Count) {
  return rocprim::radix_sort_keys(Scratch, ScratchBytes, In, Out, Count);
}

int main() {
  std::vector<unsigned> Values(20000);
  std::generate(Values.begin(), Values.end(), std::mt19937());
  DeviceVector<unsigned> In(Values);
  DeviceVector<unsigned> Out(Values);
  size_t Bytes = 0;
  check(sort(nullptr, Bytes, In.data(), Out.data(), Values.size()));
  DeviceVector<char> Scratch{std::vector<char>(Bytes)};
  check(sort(Scratch.data(), Bytes, In.data(), Out.data(), Values.size()));
  std::sort(Values.begin(), Values.end());
  return verdict(Out.toHost() == Values);
}
