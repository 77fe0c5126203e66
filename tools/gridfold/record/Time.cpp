#include "Time.h"

#include "gridfold/Launch/Widening.h"
#include "gridfold/Support/Error.h"

#include <unistd.h>

using namespace llvm;

namespace gridfold {
namespace {

using recording::Mode;

static_assert(std::string_view(VariantMarker) == recording::VariantInfix);
static_assert(WideSlots == recording::LastPlainSlot);

Error runOnce(const RecordOptions &Options, Mode Wanted, Timings &All) {
  auto Table = Recording::create(Wanted);
  if (!Table)
    return Table.takeError();
  if (const int Status = runRecorded(Options, **Table, /*OutputToErrors=*/true))
    return fileError(Options.Command.front(),
                     "it ended with status " + Twine(Status) +
                         (Wanted == Mode::TimeVariants ? " with" : " without") +
                         " variants, so nothing is compared");
  if (const uint64_t Lost = (*Table)->lostLaunches())
    errs() << "gridfold: warning: there was no room to time " << Lost << " launches\n";
  // Several libraries may have a kernel of one name.
  std::map<std::string, std::pair<double, uint64_t>> Sums;
  for (const recording::Kernel &K : (*Table)->kernels()) {
    if (Wanted == Mode::TimeVariants && K.Launches != 0)
      All.Kernels[K.Name.data()].Launches += K.Launches;
    if (K.Timed == 0)
      continue;
    Sums[K.Name.data()].first += static_cast<double>(K.Nanoseconds) / 1000;
    Sums[K.Name.data()].second += K.Timed;
  }
  Sample Timing::*Side = Wanted == Mode::TimeVariants ? &Timing::After : &Timing::Before;
  double Total = 0;
  for (const auto &[Name, Sum] : Sums) {
    (All.Kernels[Name].*Side).add(Sum.first / static_cast<double>(Sum.second));
    Total += Sum.first;
  }
  if (!Sums.empty())
    (All.Total.*Side).add(Total);
  return Error::success();
}

/// A variant that an earlier run found slower is no longer in the program, and stays listed.
Error noteLosers(const RecordOptions &Options, const Timings &All) {
  auto Known = claimOutput(Options);
  if (!Known)
    return Known.takeError();
  for (const auto &[Symbol, T] : All.Kernels)
    if (uint64_t Slot = 0; isVariantName(Symbol) && T.outcome(All.Runs) == Timing::Slower &&
                           !StringRef(Symbol).rsplit('.').second.getAsInteger(10, Slot))
      Known->Kernels[sourceName(Symbol).str()].Slower.insert(Slot);
  return writeFacts(*Known, Options.Output);
}

} // namespace

// If the two sides do not differ, five runs of each come apart by chance once in 126 times.
Timing::Outcome Timing::outcome(unsigned Runs) const {
  constexpr double LeastChange = 0.01;
  if (Before.Microseconds.size() < Runs || After.Microseconds.size() < Runs)
    return NotTimed;
  if (std::abs(After.median() - Before.median()) <= LeastChange * Before.median())
    return WithinNoise;
  return After.most() < Before.least()   ? Faster
         : After.least() > Before.most() ? Slower
                                         : WithinNoise;
}

Expected<int> runTime(const TimeOptions &Options) {
  if (Options.Run.Command.empty())
    return makeError("usage: gridfold time [-o FILE] -- PROGRAM ARGS...");
  if (Error E = checkBeforeRun(Options.Run))
    return E;
  // The guards must pick in every run, so that both sides time the same launches.
  unsetenv("GRIDFOLD_VARIANTS");
  const off_t InputStart = lseek(STDIN_FILENO, 0, SEEK_CUR);
  Timings All{Options.Runs};
  for (unsigned Run = 0; Run < 2 * Options.Runs; ++Run) {
    lseek(STDIN_FILENO, InputStart, SEEK_SET);
    // In the order A B B A, a GPU that warms up favours neither.
    if (Error E = runOnce(Options.Run,
                          (Run + 1) / 2 % 2 == 0 ? Mode::TimeOriginals : Mode::TimeVariants, All))
      return E;
    if (Run == 1 && All.Kernels.empty())
      return fileError(Options.Run.Command.front(),
                       "no launch was seen; the program must link HIP dynamically");
  }
  if (Error E = Options.Run.Output.empty() ? Error::success() : noteLosers(Options.Run, All))
    return E;
  if (Error E = Options.Run.Output == "-" ? Error::success() : publishTimings(All, Options.Output))
    return E;
  return 0;
}

} // namespace gridfold
