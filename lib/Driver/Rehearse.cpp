/// \file
/// Runs a command's device jobs only to learn from them.
#include "Compile.h"

#include "gridfold/Support/Error.h"

using namespace llvm;

namespace gridfold {

Expected<BuildReport> rehearse(const LauncherOptions &Options, RehearsalDepth Depth,
                               const std::function<Error(const CommandLine &, StringRef)> &OnCode) {
  CommandLine Command = Options.Command;
  // Its steps would hand each other files in the project.
  erase_if(Command, [](StringRef Word) { return Word.ltrim('-').starts_with("save-temps"); });
  if (std::string Why = whyNotAsk(Command); !Why.empty())
    return BuildReport{std::move(Why)};
  auto Space = Workspace::create();
  if (!Space)
    return Space.takeError();
  Plan P = askDriver(Command, **Space);
  if (!P.Remedy.empty())
    return makeError(P.Remedy);
  if (const std::string Complaints = driverComplaints(**Space);
      P.WhyPlain == RejectedCommand &&
      (Complaints.starts_with("clang") || Complaints.starts_with("gridfold")))
    return makeError(firstError(Complaints).value_or(Complaints));
  if (P.MissesGpuCode)
    return makeError(P.WhyPlain);
  if (!P.WhyPlain.empty())
    return BuildReport{P.WhyPlain};

  // No link runs here, so the jobs finish their code as under the old driver.
  for (SourceUnit &Unit : P.Units)
    P.LeavesBitcode &= !std::exchange(Unit.IsFinishedByLink, false);
  std::vector<Job> Jobs;
  for (const CommandLine &Listed : P.Jobs) {
    if (Depth == RehearsalDepth::StockCode && isSpirvFrontEnd(Listed))
      return makeError("SPIR-V names no GPU; check its object with --mcpu");
    if (!isSpirvFrontEnd(Listed) && (!isAmdgcnFrontEnd(Listed) || is_contained(Listed, "-E")))
      continue;
    const std::string Bitcode = (*Space)->uniquePath();
    const auto With = [&](const std::string &Flag) {
      return ProgramRun{.Command = withFlags(asBitcodeJob(Listed, Bitcode), Flag),
                        .Directory = P.Directory};
    };
    const auto Afterwards = [&, Bitcode] { return OnCode(Listed, Bitcode); };
    if (Depth == RehearsalDepth::StockCode)
      Jobs.push_back({With("-debug-info-kind=line-tables-only"), {}, Afterwards});
    if (Depth == RehearsalDepth::Decisions)
      Jobs.push_back({With("-fpass-plugin=" + Options.Plugin), Listed, Afterwards});
  }
  CompileResult Result;
  // No plain compile follows, so the compiler's own words are the best account.
  if (Error E = handleErrors(
          runJobs(std::move(Jobs), Options, P, **Space, /*WantsEverySite=*/true, Result),
          [](const JobFailure &F) { return makeError(F.FirstError.value_or(F.Cause)); }))
    return E;
  return std::move(Result.Report);
}

} // namespace gridfold
