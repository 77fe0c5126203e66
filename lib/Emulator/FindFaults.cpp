#include "FindFaults.h"

#include "gridfold/Emulator/DeviceMemory.h"

#include "llvm/ADT/SmallVectorExtras.h"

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
  const auto Differs = [&](const Scrutiny &With) {
    KernelOf Changed = Stock;
    Changed.Launch.Checks = With;
    const RunResult Again = Changed.run();
    const bool Result = Again.End != Run.End || Again.PrintedHash != Run.PrintedHash ||
                        !DeviceMemory::get().differences().empty();
    DeviceMemory::get().rewind();
    return Result;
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
  // A race can change the results by itself.
  if (Left.empty() || Run.ReliesOnStep || !Matter(Left) || Matter({}))
    return;
  while (Left.size() > 1)
    Left = Matter(Left.take_front(Left.size() / 2)) ? Left.take_front(Left.size() / 2)
                                                    : Left.drop_front(Left.size() / 2);
  add(Left.front(), Into);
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
