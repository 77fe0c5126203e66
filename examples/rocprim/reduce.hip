// The sum of an array, with rocPRIM.
#include <hip/hip_runtime.h>
#include <rocprim/rocprim.hpp>

hipError_t sum(void *Scratch, size_t &ScratchBytes, const float *In, float *Out, size_t Count) {
  return rocprim::reduce(Scratch, ScratchBytes, In, Out, 0.0F, Count, rocprim::plus<float>());
}
