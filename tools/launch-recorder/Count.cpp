#include "Table.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <sys/mman.h>

namespace gridfold::recording {
namespace {

/// The code object tells pointers from other arguments, but not one that is passed as a number or
/// inside a structure. Devices' addresses lie between what sizes reach and where doubles begin.
bool isAddress(uint64_t Bits, bool AsksKernel) {
  constexpr uint64_t PageSize = 4096;
  if (Bits >> 32 != 0)
    return Bits >> 57 == 0;
  unsigned char Resident = 0;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return AsksKernel && mincore(reinterpret_cast<void *>(Bits & ~(PageSize - 1)), 1, &Resident) == 0;
}

Case *findCase(Kernel &K, const Values &Launch, unsigned Length) {
  auto Starts = [&](const Values &Own, unsigned Words) {
    return std::equal(Own.begin(), Own.begin() + Words, Launch.begin());
  };
  for (unsigned I = 0; I < K.NumExact; ++I)
    if (Starts(K.Cases[I].Min, Length))
      return &K.Cases[I];
  if (K.NumExact < ExactCases)
    return &K.Cases[K.NumExact++];
  for (unsigned I = ExactCases; I < ExactCases + K.NumRanges; ++I)
    if (Starts(K.Cases[I].Min, 3))
      return &K.Cases[I];
  K.NumRanges = std::min(K.NumRanges + 1, MaxCases - ExactCases);
  return &K.Cases[ExactCases + K.NumRanges - 1];
}

} // namespace

void count(Kernel &K, Values &Launch, void *const *Arguments, bool UsesDynamicLds) {
  const uint64_t Items = Launch[0] * Launch[3];
  uint32_t Covered = 0;
  uint32_t Equal = 0;
  const std::lock_guard Held(K.Lock);
  for (unsigned I = 0; I < K.NumScalars; ++I) {
    uint64_t &Bits = Launch[FirstScalar + I] = 0;
    std::memcpy(&Bits, Arguments[K.Scalars[I].Index], K.Scalars[I].Bytes);
    // A system call is too slow for every launch.
    if (K.Scalars[I].Bytes == sizeof(void *) && isAddress(Bits, /*AsksKernel=*/K.NumExact == 0))
      K.Addresses |= 1U << I;
    if ((K.Addresses >> I & 1) != 0)
      Bits = 0;
    Covered |= uint32_t{Bits <= Items && Items - Bits < Launch[0]} << I;
    Equal |= uint32_t{Bits == Items} << I;
  }
  const unsigned Length = FirstScalar + K.NumScalars;
  Case &C = *findCase(K, Launch, Length);
  const bool IsFirst = C.Count == 0;
  for (unsigned I = 0; I < Length; ++I) {
    C.Min[I] = IsFirst ? Launch[I] : std::min(C.Min[I], Launch[I]);
    C.Max[I] = std::max(C.Max[I], Launch[I]);
  }
  C.Covered = IsFirst ? Covered : C.Covered & Covered;
  C.Equal = IsFirst ? Equal : C.Equal & Equal;
  C.UsesDynamicLds |= UsesDynamicLds;
  ++C.Count;
}

} // namespace gridfold::recording
