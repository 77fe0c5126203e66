#include "gridfold/Emulator/CompareRuns.h"

#include "FindFaults.h"
#include "gridfold/Emulator/DeviceMemory.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {
namespace {

using Differences = std::vector<DeviceMemory::Difference>;

bool isFromFastMath(const uint8_t *Byte, const Origins &Stock) {
  return (Stock.at(reinterpret_cast<uintptr_t>(Byte)) &
          (Origins::LooseFloat | Origins::LooseDouble)) != 0;
}

/// False for a difference between two addresses, which is allowed without one.
bool needsTolerance(const DeviceMemory::Difference &D, const Origins &Stock) {
  return any_of(seq(sizeof D.Now), [&](size_t Byte) {
    return static_cast<uint8_t>((D.Now ^ D.Reference) >> Byte * 8) != 0 &&
           isFromFastMath(D.Word + Byte, Stock);
  });
}

/// Empty if the origins of stock's bytes allow for every difference.
std::string firstUnexplained(const Differences &All, const Origins &Stock) {
  for (const auto &[Word, Ours, Theirs] : All) {
    const auto Address = reinterpret_cast<uintptr_t>(Word);
    if (Stock.allows(Address, Theirs, Ours))
      continue;
    const bool IsLowHalf = !Stock.allows(Address, Theirs, Make_64(Hi_32(Theirs), Lo_32(Ours)));
    const auto Half = IsLowHalf ? Lo_32 : Hi_32;
    const uint8_t *Byte = Word + (IsLowHalf ? 0 : sizeof(uint32_t));
    const auto [Allocation, Within] = DeviceMemory::get().locate(Byte);
    return formatv("at {0:x} (allocation {1}, byte {2}) stock wrote {3:x8} and gridfold {4:x8}{5}",
                   reinterpret_cast<uintptr_t>(Byte), Allocation, Within, Half(Theirs), Half(Ours),
                   isFromFastMath(Byte, Stock)
                       ? "; fast math may round this value in several ways, so try again without it"
                       : "");
  }
  return "";
}

/// Empty if the run says what the kernel should do.
std::string faultOf(const RunResult &Run) {
  return Run.End == RunResult::Finished || Run.End == RunResult::Trapped || !Run.Fault.empty()
             ? Run.Fault
             : Run.Why;
}

std::string compareEnds(const RunResult &Stock, const RunResult &Other) {
  if (const std::string Fault = faultOf(Other); !Fault.empty())
    return "with gridfold, " + Fault;
  if (Other.End != Stock.End)
    return Stock.End == RunResult::Trapped ? "only the stock kernel traps"
                                           : "with gridfold, " + Other.Why;
  return Other.PrintedHash == Stock.PrintedHash ? "" : "the kernels print different text";
}

/// Slower runs of the stock kernel show whether the program itself allows for a difference in
/// memory, or for the different end that \p Why describes.
std::pair<Sameness, std::string> judgeDifference(KernelOf Stock, Program *StockIr,
                                                 const RunResult &Before, std::string Why,
                                                 const Differences &Found, Origins &Stored) {
  Dispatch &Launch = Stock.Launch;
  const RunResult Traced = StockIr ? StockIr->trace(Stock.Name, Launch, Stored)
                                   : RunResult{RunResult::Unsupported, "its IR cannot be run"};
  const bool EndsAlike = Why.empty();
  if (EndsAlike)
    Why = firstUnexplained(Found, Stored);
  if (Why.empty() && Traced.End == Before.End)
    return {Sameness::Same, ""};
  if (Traced.End == RunResult::Unsupported && EndsAlike && !Launch.IsOneBuild)
    return {Sameness::Undecided,
            Why + ", and only the IR can show whether that is allowed; " + Traced.Why};
  if (const std::string Fault = faultOf(Traced);
      !Fault.empty() && Traced.End != RunResult::Unsupported)
    return {Sameness::Undecided, "even without gridfold: " + Fault};

  DeviceMemory::get().rewind();
  Launch.Reversed = Launch.InOrder = true;
  if (Stock.run().End != Before.End ||
      !firstUnexplained(DeviceMemory::get().differences(), Stored).empty())
    return {Sameness::Undecided,
            "a race: the stock kernel's result depends on the order of its work-items"};
  return {Sameness::Different, Why + (Launch.IsOneBuild && EndsAlike
                                          ? "; if fast math computed it, only `verify` with the "
                                            "compiler's command can allow for that"
                                          : "")};
}

} // namespace

LaunchComparison compareRuns(KernelOf Stock, KernelOf Picked, Program *StockIr, bool IsThorough) {
  DeviceMemory &Memory = DeviceMemory::get();
  LaunchComparison Result;
  const bool IsOneKernel = &Stock.Code == &Picked.Code && Stock.Name == Picked.Name;
  if (!IsOneKernel || Stock.Launch.Checks.OfBlocks)
    Memory.watch();
  auto Conclude = [&](Sameness Verdict, std::string Why) {
    Memory.commit();
    Result.Verdict = Verdict;
    Result.Why = std::move(Why);
    return std::move(Result);
  };

  // The IR shows more than machine code does, and knows the variables' names.
  if (IsThorough && StockIr && StockIr != &Stock.Code &&
      findInSample({*StockIr, Stock.Name, Stock.Launch}, Result.Findings))
    Stock.Launch.Checks.OfBlocks = false;
  const std::clock_t Start = std::clock();
  Result.After = Result.Before = Stock.run();
  addFindings(Result.Before, Result.Findings);
  if (const std::string Fault = faultOf(Result.Before); !Fault.empty())
    return Conclude(Sameness::Undecided, "even without gridfold: " + Fault);
  Picked.Launch.TimeoutSeconds = hangsAfter(Start);
  if (!IsThorough)
    Result.Before.UnwrittenReads.clear();
  const bool Probes = needsConfirming(Result.Before);
  if (IsOneKernel && !Probes)
    return Conclude(Sameness::Same, "");
  Memory.keepAsReference();
  if (Probes)
    confirmFindings(Stock, Result.Before, Picked.Launch.TimeoutSeconds, Result.Findings);
  Stock.Launch.Checks = {};
  Result.After = Picked.run();
  if (Result.After.End == RunResult::Unsupported)
    return Conclude(Sameness::Undecided, Result.After.Why);
  std::string Why = compareEnds(Result.Before, Result.After);
  const Differences Found = Memory.differences();
  if (IsOneKernel || (Why.empty() && Found.empty()))
    return Conclude(Sameness::Same, "");
  if (const std::string Excuse = excuseAmong(Result.Findings); !Excuse.empty())
    return Conclude(Sameness::Undecided, "the builds differ, but " + Excuse);
  if (Result.After.End == RunResult::Violation)
    return Conclude(Sameness::Different, Why);

  Memory.rewind();
  if (!Result.Before.WasInOrder || !Result.After.WasInOrder) {
    Memory.commit();
    Stock.Launch.InOrder = Picked.Launch.InOrder = true;
    return compareRuns(Stock, Picked, StockIr);
  }
  Origins Stored;
  std::tie(Result.Verdict, Result.Why) =
      judgeDifference(Stock, StockIr, Result.Before, Why, Found, Stored);
  Result.IsWithinTolerance = Result.Verdict == Sameness::Same && any_of(Found, [&](const auto &D) {
                               return needsTolerance(D, Stored);
                             });
  Memory.commitAs(Found);
  return Result;
}

} // namespace gridfold
