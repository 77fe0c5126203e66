#include "BlockWatch.h"

#include "gridfold/Emulator/DeviceMemory.h"

#include "llvm/Support/FormatVariadic.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;

namespace gridfold {
namespace {

constexpr size_t MaxFindings = 32;

StringRef verbFor(const Access &A) { return A.Writes ? "writes" : "reads"; }

std::string describeAccess(const Access &A) {
  return formatv("{0} {1} byte{2}", verbFor(A), A.Bytes, A.Bytes == 1 ? "" : "s");
}

/// The one that \p Base points into, or else the nearest.
const DeviceMemory::Allocation *allocationFor(uintptr_t Address, uintptr_t Base) {
  const DeviceMemory::Allocation *Own = DeviceMemory::get().nearest(Base);
  return Own && Base - Own->Begin <= Own->Asked ? Own : DeviceMemory::get().nearest(Address);
}

std::string describeIn(const DeviceMemory::Allocation *Own, const Access &A, uintptr_t Address) {
  if (!Own)
    return formatv("{0} at {1:x}, which is in no allocation", describeAccess(A), Address);
  return describeStray(A, static_cast<int64_t>(Address - Own->Begin),
                       Twine(Own->IsFreed ? "the freed " : "") + "allocation " + Twine(Own->Number),
                       Own->Asked);
}

} // namespace

std::string describeStray(const Access &A, int64_t Offset, const Twine &Object, uint64_t Size) {
  return formatv("{0} at offset {1} of {2}, which has {3} bytes", describeAccess(A), Offset,
                 Object.str(), Size);
}

BlockWatch::BlockWatch(const Dispatch &Launch, uint8_t *Lds, uint32_t WaveSize, bool RunsInStep,
                       std::function<std::string(uint64_t)> NameLds)
    : Wanted(Launch.Checks), Lds(Lds), WaveSize(WaveSize), RunsInStep(RunsInStep),
      NameLds(std::move(NameLds)), TrustsMemory(Wanted.TrustsMemory) {}

void BlockWatch::begin(const GroupSample::Group &Group, uint64_t Step, uint64_t Steps) {
  // A prime, so that every column of a grid has its turn.
  constexpr uint64_t AtEachEnd = 16, Every = 13;
  FollowsLds =
      Wanted.OfBlocks && (Step < AtEachEnd || Steps - Step <= AtEachEnd || Step % Every == 0);
  Now = Group;
  openBarrier();
  FirstEpoch = Epoch;
  Endings.clear();
}

Dim3<uint64_t> BlockWatch::placeOf(uint32_t Thread) const {
  return {Thread % Now.Size[0], Thread / Now.Size[0] % Now.Size[1],
          Thread / Now.Size[0] / Now.Size[1]};
}

std::string BlockWatch::nameOf(uint32_t Thread) const {
  const auto [X, Y, Z] = placeOf(Thread);
  return formatv("thread ({0}, {1}, {2})", X, Y, Z);
}

Finding BlockWatch::findingFor(StringRef Name, const Access &A, const void *Other,
                               std::string Text) const {
  return {.Name = Name.str(),
          .Text = std::move(Text),
          .Thread = placeOf(A.Thread),
          .Block = {Now.Id[0], Now.Id[1], Now.Id[2]},
          .Site = A.Site,
          .OtherSite = Other,
          .IsDoubtful = A.IsIndirect && !TrustsMemory};
}

Finding *BlockWatch::report(StringRef Name, const Access &A, const void *Other,
                            function_ref<std::string()> Text) {
  std::vector<Finding> &All = currentRun().Findings;
  if (!Wanted.OfAddresses || All.size() == MaxFindings ||
      any_of(All, [&](const Finding &F) { return F.Site == A.Site && F.Name == Name; }))
    return nullptr;
  return &All.emplace_back(findingFor(Name, A, Other, Text()));
}

// The program's other memory is left to it, as on a GPU that can reach the host's.
Region BlockWatch::checkGlobal(const Access &A, uintptr_t Address, uint64_t Padding,
                               uintptr_t Base) {
  if (!Wanted.OfAddresses)
    return {0, SIZE_MAX};
  const DeviceMemory::Allocation *Own = DeviceMemory::get().nearest(Address);
  const bool IsInside = Own && Address - Own->Begin < Own->Asked;
  if (IsInside && !Own->IsFreed && Address - Own->Begin + A.Bytes <= alignTo(Own->Asked, Padding))
    return {Own->Begin, Own->Asked};
  const Region Page{alignDown(Address, getpagesize()), static_cast<size_t>(getpagesize())};
  if (unsigned char IsResident = 0; !Own && mincore(Page.data(), 1, &IsResident) == 0)
    return Page;
  const bool IsFreed = IsInside && Own->IsFreed;
  Own = IsFreed ? Own : allocationFor(Address, Base);
  if (Finding *Found = report(IsFreed ? faults::UseAfterFree : faults::OutOfBounds, A, nullptr,
                              [&] { return describeIn(Own, A, Address); }))
    Found->Allocator = Own ? Own->Caller : nullptr;
  return {};
}

void BlockWatch::checkOverflow(const Access &A, const void *Cause, uintptr_t Address,
                               uintptr_t Base) {
  Access Overflow = A;
  Overflow.Site = Cause;
  const DeviceMemory::Allocation *Own = allocationFor(Address, Base);
  if (Finding *Found = report(faults::IndexOverflow, Overflow, A.Site, [&] {
        return "overflows a signed index" + (Own ? ", and so " + describeIn(Own, A, Address) : "");
      }))
    Found->Allocator = Own ? Own->Caller : nullptr;
}

template <typename Fn> void BlockWatch::forEachCell(const Access &A, uint64_t Offset, Fn Look) {
  for (uint64_t At = Offset, End = Offset + A.Bytes; At < End; At = At / 4 * 4 + 4) {
    const uint64_t Page = At / 4 / PageCells;
    if (Page >= Pages.size())
      Pages.resize(Page + 1);
    if (!Pages[Page])
      Pages[Page] = std::make_unique<std::array<Cell, PageCells>>();
    Cell &C = (*Pages[Page])[At / 4 % PageCells];
    if (std::exchange(C.WrittenIn, FirstEpoch) != FirstEpoch)
      C.Written = 0;
    Look(C, maskTrailingOnes<uint8_t>(std::min<uint64_t>(End - At, 4)) << At % 4 & 15, At);
  }
}

void BlockWatch::meet(const Visit &Earlier, bool Wrote, const Access &A, uint8_t Bytes,
                      uint64_t Offset) {
  if (Earlier.When != Epoch || (Earlier.Bytes & Bytes) == 0 || (Earlier.IsAtomic && A.IsAtomic))
    return;
  if (!isOtherWave(Earlier, A)) {
    // On a GPU the two might have come in the other order.
    TrustsMemory &= RunsInStep || Earlier.Thread == A.Thread;
    return;
  }
  Access Both = A;
  Both.IsIndirect |= Earlier.IsIndirect;
  report(faults::LdsRace, Both, Earlier.Site, [&] {
    return formatv("{0} {1}, which {2} {3} with no barrier between them", verbFor(A),
                   NameLds(Offset), nameOf(Earlier.Thread), Wrote ? "writes" : "reads")
        .str();
  });
}

// Waves run in turn, so a later one meets the first.
void BlockWatch::keep(Visit &First, const Access &A, uint8_t Bytes) const {
  if (First.When != Epoch) {
    First = {A.Site, Epoch, static_cast<uint16_t>(A.Thread), Bytes, A.IsAtomic, A.IsIndirect};
  } else if (!isOtherWave(First, A)) {
    First.Bytes |= Bytes;
    First.IsIndirect |= A.IsIndirect;
  }
}

void BlockWatch::readLds(const Access &A, uint64_t Offset) {
  bool IsUnwritten = true;
  forEachCell(A, Offset, [&](Cell &C, uint8_t Bytes, uint64_t At) {
    meet(C.Write, /*Wrote=*/true, A, Bytes, At);
    keep(C.Read, A, Bytes);
    IsUnwritten &= (C.Written & Bytes) == 0;
    if (IsUnwritten && (C.ReadInWave.When != Phase || isOtherWave(C.ReadInWave, A)))
      C.ReadInWave = {A.Site, Phase, static_cast<uint16_t>(A.Thread), Bytes};
  });
  if (!IsUnwritten)
    return;
  std::vector<Finding> &Reads = currentRun().UnwrittenReads;
  if (is_contained(Wanted.Poisoned, A.Site))
    std::memset(Lds + Offset, 0x7F, A.Bytes);
  if (Reads.size() < MaxFindings &&
      none_of(Reads, [&](const Finding &F) { return F.Site == A.Site; }))
    Reads.push_back(findingFor(faults::UnwrittenLds, A, nullptr,
                               "reads " + NameLds(Offset) +
                                   ", which nothing has written, and a result depends on it"));
}

// A store that changes nothing cannot be told from none, whenever it happens.
void BlockWatch::wroteLds(const Access &A, uint64_t Offset) {
  forEachCell(A, Offset, [&](Cell &C, uint8_t Bytes, uint64_t At) {
    bool Changes = (C.Written & Bytes) != Bytes;
    for (uint64_t Byte = At; Byte < std::min(At / 4 * 4 + 4, Offset + A.Bytes); ++Byte)
      Changes |= std::exchange(C.Value[Byte % 4], Lds[Byte]) != Lds[Byte];
    // On a GPU, this store may well come before that read, and so may others like it.
    if (const Visit &Early = C.ReadInWave;
        !RunsInStep && Early.When == Phase && Early.Thread != A.Thread && !isOtherWave(Early, A))
      currentRun().ReliesOnStep = true;
    C.Written |= Bytes;
    if (Changes) {
      meet(C.Write, /*Wrote=*/true, A, Bytes, At);
      meet(C.Read, /*Wrote=*/false, A, Bytes, At);
      keep(C.Write, A, Bytes);
    } else if (!A.IsAtomic && C.Write.When == Epoch && isOtherWave(C.Write, A) &&
               (C.Write.Bytes & Bytes) != 0) {
      C.Write.When = 0;
      keep(C.Write, A, Bytes);
    }
  });
}

void BlockWatch::arrive(const void *Barrier, uint32_t Thread) {
  if (!Waiting.Site)
    Waiting = {Barrier, Epoch, static_cast<uint16_t>(Thread)};
  if (Wanted.OfBlocks && Barrier != Waiting.Site)
    report(faults::DivergentBarrier, {.Site = Barrier, .Thread = Thread}, Waiting.Site, [&] {
      return "waits at a barrier while " + nameOf(Waiting.Thread) + " waits at another";
    });
}

// A barrier does not wait for threads that have ended, so one that just returns early does no harm.
// It does if it goes on to the work that the others do only after the barrier.
void BlockWatch::end(const void *Last, uint32_t Thread) {
  if (!Last || !Wanted.OfBlocks)
    return;
  const Ending *Same = find_if(Endings, [&](const Ending &E) { return E.Last.Site == Last; });
  if (Same == Endings.end())
    Endings.push_back({{Last, Epoch, static_cast<uint16_t>(Thread)}});
  else if (Same->Barrier.Site)
    report(faults::DivergentBarrier, {.Site = Same->Barrier.Site, .Thread = Same->Barrier.Thread},
           Last, [&] {
             return "waits at a barrier that " + nameOf(Same->Last.Thread) +
                    " goes past without waiting";
           });
}

void BlockWatch::openBarrier() {
  for (Ending &Each : Endings)
    if (Each.Last.When == Epoch)
      Each.Barrier = Waiting;
  Waiting = {};
  ++Epoch;
  ++Phase;
}

} // namespace gridfold
