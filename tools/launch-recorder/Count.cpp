#include "Table.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <sys/mman.h>

namespace gridfold::recording {
namespace {

bool isMapped(uint64_t Bits) {
  constexpr uint64_t PageSize = 4096;
  unsigned char Resident = 0;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return mincore(reinterpret_cast<void *>(Bits & ~(PageSize - 1)), 1, &Resident) == 0;
}

/// The code object tells pointers from other arguments, but not one that is passed as a number or
/// inside a structure. Devices' addresses lie between what sizes reach and where doubles begin.
/// So do pairs of small fields, which only the system can tell from them. It is slow, and is asked
/// only about a value that is new.
void findAddress(Kernel &K, unsigned I, const char *Place) {
  const Scalar &Own = K.Scalars[I];
  const Scalar *Next = I + 1 < K.NumScalars ? &K.Scalars[I + 1] : nullptr;
  const bool IsPair =
      Own.IsField && Own.Offset % 8 == 0 && Next && Next->Index == Own.Index && Next->Bytes == 4;
  if ((!IsPair && Own.Bytes != sizeof(void *)) || (K.Addresses >> I & 1) != 0)
    return;
  uint64_t Bits = 0;
  std::memcpy(&Bits, Place, sizeof Bits);
  const bool MayBeDevices = Bits >> 32 != 0 && Bits >> 57 == 0;
  const auto IsKnown = [&](const Case &C) {
    return Bits == (C.Min[FirstScalar + I] | C.Min[FirstScalar + I + 1] << 32);
  };
  if (!IsPair && (MayBeDevices || (K.NumExact == 0 && isMapped(Bits))))
    K.Addresses |= uint64_t{1} << I;
  else if (IsPair && MayBeDevices && K.NumExact < ExactCases &&
           std::none_of(K.Cases.begin(), K.Cases.begin() + K.NumExact, IsKnown) && isMapped(Bits))
    K.Addresses |= uint64_t{3} << I;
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
  uint64_t Covered = 0;
  uint64_t Equal = 0;
  const std::lock_guard Held(K.Lock);
  for (unsigned I = 0; I < K.NumScalars; ++I) {
    uint64_t &Bits = Launch[FirstScalar + I] = 0;
    const char *Place = static_cast<char *>(Arguments[K.Scalars[I].Index]) + K.Scalars[I].Offset;
    findAddress(K, I, Place);
    if ((K.Addresses >> I & 1) == 0)
      std::memcpy(&Bits, Place, K.Scalars[I].Bytes);
    Covered |= uint64_t{Bits <= Items && Items - Bits < Launch[0]} << I;
    Equal |= uint64_t{Bits == Items} << I;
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
