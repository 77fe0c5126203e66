#include "JobList.h"

#include "CommandRecords.h"

#include "gridfold/Spirv/Spirv.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace gridfold {
namespace {

/// A script may do more than choose flags, whatever its name, and must see the real compile. So
/// must AMD's hipcc if it may write a response file.
bool onlyRunsItsJobs(const Plan &P) {
  const ErrorOr<std::string> Program = sys::findProgramByName(P.Command.front());
  const std::string &Clang = P.Units.front().HostJob.front();
  if (!Program || sys::fs::equivalent(*Program, Clang))
    return !!Program;
  if (sys::fs::equivalent(*Program, sys::path::parent_path(Clang) + "/amdllvm"))
    return true;
  const std::string Bytes =
      sys::path::filename(*Program) == "hipcc" ? contentsOrEmpty(*Program) : "";
  return Bytes.starts_with("\177ELF") && StringRef(Bytes).contains("HIPCC_VERBOSE") &&
         !hasWord(P.Command, "(^|,)@");
}

/// Clang colours its diagnostics only on a terminal, and we hold them back for a while.
bool needsColourFlag(ArrayRef<std::string> Command) {
  const auto Last = find_if(reverse(Command), [](StringRef Word) {
    return Word.contains("color-diagnostics") || Word.contains("diagnostics-color");
  });
  return sys::Process::StandardErrHasColors() &&
         (Last == Command.rend() ? !sys::Process::GetEnv("NO_COLOR") : Last->ends_with("=auto"));
}

/// Clang ignores this flag. It lets a compiler cache see what else decides the output.
std::string cacheKeyFlag(const LauncherOptions &Options) {
  std::string Key;
  for (const std::string &Path : {Installation::own().Program, Options.Plugin, Options.Facts})
    Key += utohexstr(xxh3_64bits(contentsOrEmpty(Path))) + "\n";
  Key += join(Options.Only, "\n") + "\n\n" + join(Options.Skip, "\n") + "\n\n";
  Key += std::to_string(Options.MinGain) + (Options.NoWide ? " plain" : "") +
         (Options.GraphsAreFixed ? " fixed\n" : "\n");
  for (StringRef Variable : {"GRIDFOLD_TRIALS", "GRIDFOLD_TRIAL_SECONDS"})
    Key += sys::Process::GetEnv(Variable).value_or("") + "\n";
  return "-fplugin-arg-gridfold-" + utohexstr(xxh3_64bits(Key));
}

JobList throughDriver(const Plan &P, const LauncherOptions &Options) {
  CommandLine Flags = pluginFlags(P, Options.Plugin);
  if (P.CompilesDeviceCode) {
    Flags.push_back(cacheKeyFlag(Options));
    append_range(Flags, flagsThatRecordOriginal(P));
    if (!Options.Facts.empty())
      append_values(Flags, "-Xclang", "-fdepfile-entry=" + Options.Facts);
    if (needsColourFlag(P.Command))
      Flags.emplace_back("-fcolor-diagnostics");
  }
  ProgramRun Run{withFlags(P.Command, Flags)};
  // A cached result comes without the decisions.
  if (!Options.Report.empty())
    Run.Environment.emplace_back("CCACHE_RECACHE", "1");
  return {{{Run}}, Flags};
}

/// The input of a job that turns bitcode into SPIR-V, if gridfold should do that in its place: it
/// is LLVM's back end, which needs help, or a translator that the driver did not find.
std::string inputToTranslate(const CommandLine &Job) {
  const bool IsMissing =
      StringRef(Job.front()).contains("llvm-spirv") && !sys::path::has_parent_path(Job.front());
  return hasWord(Job, "^-triple=spirv64") || IsMissing ? findWord(Job, "\\.bc$").str() : "";
}

} // namespace

Expected<JobList> jobsFor(const Plan &P, const LauncherOptions &Options, Workspace &Space) {
  if (P.CompilesToSpirv && P.HasUnlistedFile)
    return makeError("launch facts reach SPIR-V with -fgpu-rdc only if compiling (-c) and "
                     "linking are separate commands");
  // No plugin runs for SPIR-V, so its IR is edited between the jobs.
  if (!P.CompilesToSpirv && (P.Units.empty() || P.UsesCache || P.HasUnlistedFile ||
                             hasWord(P.Command, "^-fproc-stat-report") ||
                             is_contained(P.Units.front().HostJob, "-v") || !onlyRunsItsJobs(P)))
    return throughDriver(P, Options);

  JobList List{{}, {"-fdriver-only"}};
  CommandLine Flags{"-fpass-plugin=" + Options.Plugin};
  if (!Options.Facts.empty())
    Flags.push_back("-fdepfile-entry=" + Options.Facts);
  if (needsColourFlag(P.Command))
    for (CommandLine *Each : {&List.DriverFlags, &Flags})
      Each->emplace_back("-fcolor-diagnostics");
  // The driver itself gives its warnings and writes the compilation databases.
  if (hasWord(P.Command, "^(@|-MJ|-gen-cdb)") || !driverComplaints(Space, "warning: ").empty())
    List.Jobs.push_back({{withFlags(P.Command, List.DriverFlags), {{"CCACHE_DISABLE", "1"}}}});
  for (const CommandLine &Listed : P.Jobs) {
    if (const std::string Input = inputToTranslate(Listed); !Input.empty()) {
      const std::string Output = P.resolve(valueOf(Listed, "-o"));
      List.Jobs.push_back({{}, {}, [=, &P] { return exportSpirv(P.resolve(Input), Output); }});
      continue;
    }
    const CommandLine Command =
        withFlags(withoutListingFlag(Listed),
                  isFrontEnd(Listed) ? Flags : linkFlags(P, Listed, Options.Plugin));
    List.Jobs.push_back({{.Command = Command, .Directory = P.Directory}, Listed});
  }
  return List;
}

} // namespace gridfold
