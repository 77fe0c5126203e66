// The sum of an array, with rocPRIM.
#include "../device_vector.h"

#include <rocprim/rocprim.hpp>

hipError_t sum(void *Scratch, size_t &ScratchBytes, const float *In, float *Out, size_t Count) {
  return rocprim::reduce(Scratch, ScratchBytes, In, Out, 0.0F, Count, rocprim::plus<float>());
}

int main() {
  const std::vector<float> Values(100000, 2);
  DeviceVector<float> In(Values);
  DeviceVector<float> Out(Values);
  size_t Bytes = 0;
  check(sum(nullptr, Bytes, In.data(), Out.data(), Values.size()));
  DeviceVector<char> Scratch{std::vector<char>(Bytes)};
  check(sum(Scratch.data(), Bytes, In.data(), Out.data(), Values.size()));
  return verdict(Out.toHost().front() == 200000);
}
