#include "FindFaults.h"

#include "gridfold/Emulator/DeviceMemory.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace gridfold {

static void add(const Finding &New, std::vector<Finding> &Into) {
  const auto IsCause = [&](const Finding &Earlier) {
    const bool IsItsAccess =
        New.Site == Earlier.OtherSite || (New.At.Line != 0 && New.At == Earlier.Other);
    return New.repeats(Earlier) ||
           (Earlier.Name == faults::IndexOverflow && New.Name == faults::OutOfBounds &&
            IsItsAccess) ||
           (Earlier.Name == faults::LdsRace && New.Name == faults::UnwrittenLds &&
            (IsItsAccess || New.Site == Earlier.Site));
  };
  if (none_of(Into, IsCause))
    Into.push_back(New);
}

static bool isRace(const Finding &F) { return F.Name == faults::LdsRace; }

static bool actsAlike(const RunResult &A, const RunResult &B) {
  return A.End == B.End && A.PrintedHash == B.PrintedHash;
}

double hangsAfter(std::clock_t Start) {
  return 1 + 20.0 * static_cast<double>(std::clock() - Start) / CLOCKS_PER_SEC;
}

void addFindings(const RunResult &Run, std::vector<Finding> &Into) {
  // A run of the IR may have come first, and it knows a thread's line better than merged code does.
  const size_t FromIr = Into.size();
  const auto IsKnown = [&](const Finding &New) {
    return any_of(ArrayRef(Into).take_front(FromIr), [&](const Finding &Earlier) {
      return std::tie(New.Name, New.Thread, New.Block) ==
             std::tie(Earlier.Name, Earlier.Thread, Earlier.Block);
    });
  };
  for (const Finding &Each : Run.Findings)
    if (!IsKnown(Each) && (!isRace(Each) || Run.End != RunResult::Finished))
      add(Each, Into);
}

bool needsConfirming(const RunResult &Run) {
  return !Run.UnwrittenReads.empty() || any_of(Run.Findings, isRace);
}

// Libraries let every thread load what only some go on to use, so many such reads do no harm.
void confirmFindings(KernelOf Stock, const RunResult &Run, double Seconds,
                     std::vector<Finding> &Into) {
  Stock.Launch.TimeoutSeconds = Seconds;
  MemoryBits Changes;
  const auto Differs = [&](const Scrutiny &With) {
    KernelOf Changed = Stock;
    Changed.Launch.Checks = With;
    const bool ActsAlike = actsAlike(Changed.run(), Run);
    Changes.clear();
    if (ActsAlike)
      for (const auto &[Word, Now, Then] : DeviceMemory::get().differences())
        Changes[Word] = Make_64(Hi_32(Now ^ Then) != 0 ? ~0U : 0, Lo_32(Now ^ Then) != 0 ? ~0U : 0);
    DeviceMemory::get().rewind();
    return !ActsAlike || !Changes.empty();
  };
  if (any_of(Run.Findings, isRace) && Differs({.SwapsWaves = true}))
    for (const Finding &Each : make_filter_range(Run.Findings, isRace))
      add(Each, Into);
  // Ever fewer reads get another value, until one is left that changes a result.
  const auto Matter = [&](ArrayRef<Finding> Reads) {
    const auto Sites = map_to_vector(Reads, std::mem_fn(&Finding::Site));
    return Differs({.OfAddresses = true, .OfBlocks = true, .Poisoned = Sites});
  };
  const SmallVector<Finding, 0> Sure(
      make_filter_range(Run.UnwrittenReads, [](const Finding &F) { return !F.IsDoubtful; }));
  ArrayRef<Finding> Left = Sure;
  if (Left.empty() || Run.ReliesOnStep || !Matter(Left))
    return;
  MemoryBits Spoilt = Changes;
  // A race can change the results by itself.
  if (Matter({}))
    return;
  while (Left.size() > 1)
    Left = Matter(Left.take_front(Left.size() / 2)) ? Left.take_front(Left.size() / 2)
                                                    : Left.drop_front(Left.size() / 2);
  Finding Cause = Left.front();
  Cause.Spoilt = std::move(Spoilt);
  add(Cause, Into);
}

bool picksAround(const KernelOf &Next, const MemoryBits &Spoilt) {
  DeviceMemory &Memory = DeviceMemory::get();
  const auto IsAllocated = [&](const uint8_t *Word) { return Memory.locate(Word).first != 0; };
  if (!all_of(make_first_range(Spoilt), IsAllocated))
    return false;
  MemoryBits Beside;
  for (const uint8_t *Word : make_first_range(Spoilt))
    for (const uint8_t *Near : {Word - sizeof(uint64_t), Word, Word + sizeof(uint64_t)})
      if (IsAllocated(Near))
        Beside[Near] = ~Spoilt.lookup(Near);

  Memory.watch();
  const std::clock_t Start = std::clock();
  const RunResult Run = Next.run();
  KernelOf Probe = Next;
  Probe.Launch.TimeoutSeconds = hangsAfter(Start);
  Memory.keepAsReference();
  const auto Uses = [&](const MemoryBits &Inverted) {
    for (const auto &[Word, Mask] : Inverted) {
      // Only a kernel's writes are caught.
      Memory.noteWrite(Word);
      support::endian::write64le(const_cast<uint8_t *>(Word),
                                 support::endian::read64le(Word) ^ Mask);
    }
    const bool Differs =
        !actsAlike(Probe.run(), Run) || any_of(Memory.differences(), [&](const auto &D) {
          return ((D.Now ^ D.Reference) & ~Inverted.lookup(D.Word)) != 0;
        });
    Memory.rewind();
    return Differs;
  };
  const bool Result =
      Run.End == RunResult::Finished && !Run.WasSampled && !Uses(Spoilt) && Uses(Beside);
  Memory.commit();
  return Result;
}

// Further runs show whether any other doubtful fault is the cause. None can show what the compiler
// made of an overflow.
std::string excuseAmong(ArrayRef<Finding> Found) {
  for (const Finding &Each : Found)
    if (!Each.IsDoubtful)
      return "even without gridfold a thread " + Each.Text;
  for (const Finding &Each : Found)
    if (Each.Name == faults::IndexOverflow)
      return "with what earlier launches left unfinished a thread " + Each.Text;
  return "";
}

bool findInSample(KernelOf Stock, std::vector<Finding> &Into) {
  constexpr uint64_t MaxGroups = 8;
  constexpr double MaxSeconds = 2;
  Dispatch &Launch = Stock.Launch;
  Launch.MaxGroups = Launch.MaxGroups == 0 ? MaxGroups : std::min(Launch.MaxGroups, MaxGroups);
  Launch.Bundle = 1;
  Launch.TimeoutSeconds = std::min(Launch.TimeoutSeconds, MaxSeconds);
  Launch.Checks.OfBlocks = true;
  const RunResult Run = Stock.run();
  addFindings(Run, Into);
  DeviceMemory::get().keepAsReference();
  if (Run.End == RunResult::Finished)
    confirmFindings(Stock, Run, MaxSeconds, Into);
  return Run.End == RunResult::Finished && !Run.ReliesOnStep;
}

} // namespace gridfold
