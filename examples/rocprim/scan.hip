// Running totals, with rocPRIM.
#include <hip/hip_runtime.h>
#include <rocprim/rocprim.hpp>

hipError_t totals(void *Scratch, size_t &ScratchBytes, const int *In, int *Out, size_t Count) {
  return rocprim::inclusive_scan(Scratch, ScratchBytes, In, Out, Count, rocprim::plus<int>());
}
