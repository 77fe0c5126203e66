#include "TrialJobs.h"

#include "gridfold/Driver/SpirvSource.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gridfold {

Error runTrialJobs(ArrayRef<CommandLine> Jobs, const LauncherOptions &Options, const Plan &P,
                   const Exchange &Files, Workspace &Space) {
  const std::string Bitcode = Space.path("device.bc");
  for (const CommandLine &Job : Jobs) {
    const ProgramRun Run{withFlags(asBitcodeJob(Job, Bitcode), {"-fpass-plugin=" + Options.Plugin}),
                         {{ExchangeVariable.str(), Space.directory()}},
                         "/dev/null",
                         Space.path("stderr")};
    if (Space.run(Run) != 0)
      return makeError(firstError(contentsOrEmpty(Run.Errors)).value_or(PluginFailure.str()));
    if (isSpirvFrontEnd(Job))
      if (Error E = SpirvSource(Job, Options, P, Space).addFactsAndVariants(Bitcode, Files))
        return E;
  }
  return Error::success();
}

Expected<BuildReport> collectReport(const Exchange &Files, bool WantsEverySite) {
  auto All = Files.decisions("");
  if (!All)
    return All.takeError();
  BuildReport Report;
  if (Error E = Files.notes().moveInto(Report.Notes))
    return E;
  // A source without kernels has no decisions, but may have launches.
  for (const UnitSettings &Unit : Files.settings().Units) {
    if (All->empty() && !WantsEverySite)
      break;
    if (auto Launches = expectedToOptional(Files.launches(Unit.Source))) {
      append_range(Report.Sites, Launches->Sites);
      append_range(Report.Unread, Launches->Unread);
    }
  }
  for (ModuleDecisions &Module : *All) {
    if (!Module.Failure.empty())
      return makeError("a trial compile failed: " + StringRef(Module.Failure).split('\n').first);
    if (Report.Sources.empty() || Report.Sources.back().front().Source != Module.Source) {
      Report.Sources.emplace_back();
      append_range(Report.Sites, Module.GivenSites);
    }
    Report.Sources.back().push_back(std::move(Module));
  }
  return Report;
}

Expected<BuildReport> runTrials(const LauncherOptions &Options, TrialDepth Depth) {
  if (std::string Why = whyNotAsk(Options.Command); !Why.empty())
    return BuildReport{std::move(Why)};
  auto Space = Workspace::create();
  if (!Space)
    return Space.takeError();
  const Plan P = askDriver(Options.Command, **Space);
  if (const std::string Complaints = driverComplaints(**Space);
      P.WhyPlain == RejectedCommand &&
      (Complaints.starts_with("clang") || Complaints.starts_with("gridfold")))
    return makeError(firstError(Complaints).value_or(Complaints));
  if (P.MissesGpuCode)
    return makeError(P.WhyPlain);
  if (!P.WhyPlain.empty())
    return BuildReport{P.WhyPlain};
  auto Files = openExchange(Options, P, **Space);
  if (!Files)
    return Files.takeError();
  if (Depth == TrialDepth::Launches) {
    BuildReport Report;
    for (const SourceUnit &Unit : P.Units) {
      auto Launches = Files->launches(Unit.Source);
      if (!Launches)
        return Launches.takeError();
      append_range(Report.Sites, Launches->Sites);
    }
    return Report;
  }
  for (const CommandLine &Job : P.Jobs)
    if ((isAmdgcnFrontEnd(Job) && !is_contained(Job, "-E") &&
         !is_contained(Job, "-disable-llvm-passes")) ||
        isSpirvFrontEnd(Job))
      if (Error E = runTrialJobs(Job, Options, P, *Files, **Space))
        return E;
  return collectReport(*Files, /*WantsEverySite=*/true);
}

} // namespace gridfold
