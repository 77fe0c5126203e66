#include "Recording.h"

#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Error.h"

#include "llvm/Support/FormatVariadic.h"

#include <mutex>
#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;

namespace gridfold {

using namespace recording;

static Launch launchOf(const Kernel &K, const Case &C) {
  Launch L;
  for (unsigned D = 0; D < NumDims; ++D) {
    L.Block[D] = {saturate32(C.Min[D]), saturate32(C.Max[D])};
    L.Grid[D] = {saturate32(C.Min[NumDims + D]), saturate32(C.Max[NumDims + D])};
  }
  for (unsigned I = 0; I < K.NumScalars; ++I) {
    const Scalar &Own = K.Scalars[I];
    const bool IsCovered = (C.Covered >> I & 1) != 0 && Own.Bytes >= 4 && !Own.IsField;
    if ((K.Addresses >> I & 1) == 0)
      L.Arguments.push_back({Own.Index, Own.Bytes, C.Min[FirstScalar + I], C.Max[FirstScalar + I],
                             !IsCovered                ? Coverage::None
                             : (C.Equal >> I & 1) != 0 ? Coverage::Equals
                                                       : Coverage::Covers,
                             Own.IsField ? std::optional<uint64_t>(Own.Offset) : std::nullopt});
  }
  L.sortArguments();
  L.MayUseDynamicLds = C.UsesDynamicLds;
  return L;
}

Expected<std::unique_ptr<Recording>> Recording::create(Mode Wanted) {
  // Pages are taken only as they are touched.
  const int FD = memfd_create("gridfold-recording", MFD_CLOEXEC);
  void *Memory = FD < 0 || ftruncate(FD, sizeof(Table)) != 0
                     ? MAP_FAILED
                     : mmap(nullptr, sizeof(Table), PROT_READ | PROT_WRITE, MAP_SHARED, FD, 0);
  if (Memory == MAP_FAILED)
    return makeError("cannot make shared memory: " + errnoAsErrorCode().message());
  Table &Shared = *static_cast<Table *>(Memory);
  Shared.Lock.initialize();
  Shared.Owner = getpid();
  Shared.Wanted = Wanted;
  return std::unique_ptr<Recording>(new Recording(FD, Shared));
}

Recording::~Recording() {
  Shared.Owner = 0;
  munmap(&Shared, sizeof(Table));
  close(FD);
}

std::string Recording::path() const { return formatv("/proc/{0}/fd/{1}", getpid(), FD); }

void Recording::describeNewKernels() {
  for (; Shared.Wanted == Mode::Record && Described < Shared.NumKernels; ++Described) {
    Kernel &K = Shared.Kernels[Described];
    const auto [File, IsNew] = ByFile.try_emplace(K.Path.data());
    // Without a code object, as with SPIR-V, the sizes are still worth having.
    if (IsNew)
      File->second =
          expectedToOptional(readScalarArguments(File->first())).value_or(ScalarArguments());
    // A variant may have further arguments, which are not the program's.
    for (const ArgumentFact &A :
         File->second.lookup(StringRef(K.Name.data()).split(VariantMarker).first))
      if (K.NumScalars < MaxScalars)
        K.Scalars[K.NumScalars++] = {static_cast<uint16_t>(A.Index), static_cast<uint16_t>(A.Bytes),
                                     A.Field.has_value(),
                                     static_cast<uint16_t>(A.Field.value_or(0))};
    K.IsDescribed = true;
  }
}

uint64_t Recording::addTo(Facts &F) {
  uint64_t Total = 0;
  for (Kernel &K : MutableArrayRef(Shared.Kernels).take_front(Described)) {
    const std::lock_guard Held(K.Lock);
    for (const Case &C : K.Cases) {
      if (C.Count != 0)
        addSites(
            F, LaunchSite{sourceName(K.Name.data()).str(), "", 0, {launchOf(K, C)}, true, C.Count});
      Total += C.Count;
    }
  }
  return Total;
}

} // namespace gridfold
