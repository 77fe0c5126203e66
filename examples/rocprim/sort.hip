// A radix sort of keys, with rocPRIM.
#include <hip/hip_runtime.h>
#include <rocprim/rocprim.hpp>

hipError_t sort(void *Scratch, size_t &ScratchBytes, const unsigned *In, unsigned *Out,
                size_t Count) {
  return rocprim::radix_sort_keys(Scratch, ScratchBytes, In, Out, Count);
}
