#include "HostFirst.h"

#include "CommandRecords.h"

#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace gridfold {

/// Any other wrapper may do more than choose flags, and must see the real compile.
static bool onlyRunsItsJobs(const Plan &P) {
  const ErrorOr<std::string> Program = sys::findProgramByName(P.Command.front());
  return is_contained({"hipcc", "amdclang", "amdclang++"},
                      sys::path::filename(P.Command.front())) ||
         (Program && sys::fs::equivalent(*Program, P.Units.front().HostJob.front()));
}

/// The other front end reads the launches at -O2, and hints must not depend on which one does.
/// Bitcode, sanitisers and OpenMP would keep the source lines that only gridfold wants, and reports
/// on the jobs would count the earlier ones as part of the host's.
static bool canComeFirst(const SourceUnit &Unit) {
  return !Unit.HostComesFirst && is_contained(Unit.HostJob, "-emit-obj") &&
         hasWord(Unit.HostJob, "^-O(2|3|fast)$") &&
         !hasWord(Unit.HostJob, "^-O[01gsz]?$|^-v$|^-f(time-|embed-|sanitize=|openmp$)");
}

bool canRunHostsFirst(const Plan &P) {
  return !P.Units.empty() && !P.UsesCache && !P.CompilesToSpirv && !P.LinksDeviceCode &&
         all_of(P.Units, canComeFirst) && !hasWord(P.Command, "^-fproc-stat-report") &&
         onlyRunsItsJobs(P);
}

Error runHostsFirst(const ProgramRun &Like, const Plan &P, ArrayRef<std::string> Flags,
                    const Exchange &Files, Workspace &Space) {
  std::string Output = contentsOrEmpty(Like.Output);
  std::string Errors = contentsOrEmpty(Like.Errors);
  auto Run = [&](CommandLine Job) {
    return Space.run({std::move(Job), Like.Environment, Like.Output, Like.Errors}) == 0;
  };
  auto KeepStreams = [&] {
    Output += contentsOrEmpty(Like.Output);
    Errors += contentsOrEmpty(Like.Errors);
  };
  std::vector<CommandLine> Waiting;
  for (const CommandLine &Listed : P.Jobs) {
    CommandLine Job = withoutListingFlag(Listed);
    if (isFrontEnd(Job))
      Job.insert(Job.begin() + 2, Flags.begin(), Flags.end());
    const auto Unit = find_if(P.Units, [&](const SourceUnit &U) { return U.HostJob == Listed; });
    if (Unit == P.Units.end()) {
      Waiting.push_back(std::move(Job));
      continue;
    }
    // This names the default format. Its one effect is that the IR has source lines, for which no
    // debug information is written.
    Job.insert(Job.begin() + 2, {"-opt-record-format", "yaml"});
    const std::string Binary = replaceValue(Job, "-fcuda-include-gpubinary", "/dev/null");
    if (Error E = Files.putEarlierJobs(Unit->Source, {std::exchange(Waiting, {}), Binary}))
      return E;
    if (!Run(std::move(Job)))
      return makeError(Files.whyJobFailed());
    // Without this proof that the plugin did its part, the object might have no kernels.
    Expected<std::string> Earlier = Files.earlierDiagnostics(Unit->Source);
    if (!Earlier)
      return Earlier.takeError();
    Errors += *Earlier;
    KeepStreams();
  }
  for (CommandLine &Job : Waiting) {
    if (!Run(std::move(Job)))
      return makeError(Files.whyJobFailed());
    KeepStreams();
  }
  return joinErrors(writeFile(Like.Output, [&](raw_ostream &OS) { OS << Output; }),
                    writeFile(Like.Errors, [&](raw_ostream &OS) { OS << Errors; }));
}

} // namespace gridfold
