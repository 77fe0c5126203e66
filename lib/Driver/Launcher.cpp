#include "gridfold/Driver/Launcher.h"

#include "CheckOutput.h"
#include "CommandRecords.h"
#include "HostFirst.h"
#include "TrialJobs.h"

#include "gridfold/Driver/SpirvSource.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Report/BuildReport.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/xxhash.h"

#include <set>

using namespace llvm;

namespace gridfold {
namespace {

constexpr const char *CrashFilesVariable = "CLANG_CRASH_DIAGNOSTICS_DIR";

/// Clang colours its diagnostics only on a terminal, and we hold them in a file for a while.
bool needsColourFlag(ArrayRef<std::string> Command) {
  return sys::Process::StandardErrHasColors() && !sys::Process::GetEnv("NO_COLOR") &&
         none_of(Command, [](StringRef Word) {
           return Word.contains("color-diagnostics") || Word.contains("diagnostics-color");
         });
}

/// In a directory, each command has a file of its own, which the same command replaces.
Error saveReport(const LauncherOptions &Options, const BuildReport &Report) {
  const StringRef Path = Options.Report;
  if (Path.empty())
    return Error::success();
  if (!Path.ends_with("/") && !sys::fs::is_directory(Path))
    return saveBuildReport(Report, Path);
  if (std::error_code EC = sys::fs::create_directories(Path))
    return fileError(Path, "cannot write: " + EC.message());
  const std::string Output = valueOf(Options.Command, "-o").str();
  SmallString<128> Key(Output.empty() ? join(Options.Command, " ") : Output);
  if (std::error_code EC = sys::fs::make_absolute(Key))
    return errorCodeToError(EC);
  const StringRef Stem = sys::path::filename(Output.empty() ? "build" : StringRef(Output));
  return saveBuildReport(
      Report, (Path + "/" + Stem + "-" + utohexstr(xxh3_64bits(Key.str())) + ".json").str());
}

/// Otherwise the next run of Make would take a failed command's output for up to date.
void removeOutputs(const Plan &P) {
  for (const CommandLine &Job : P.Jobs.empty() ? std::vector<CommandLine>{P.Command} : P.Jobs)
    for (const StringRef Path : outputsOf(Job))
      if (sys::fs::get_file_type(Path, /*Follow=*/false) == sys::fs::file_type::regular_file)
        std::ignore = sys::fs::remove(Path);
}

class Launcher {
public:
  Launcher(const LauncherOptions &Options, Workspace &Space) : Options(Options), Space(Space) {}

  Expected<int> compile(const Plan &P) {
    Expected<BuildReport> Report =
        P.WhyPlain.empty() ? compileWithPlugin(P) : makeError(P.WhyPlain);
    if (!Report)
      return compilePlainly(toString(Report.takeError()), P);
    // The output was held back until we knew that a plain compile would not repeat it.
    outs() << contentsOrEmpty(Space.path("stdout"));
    outs().flush();
    errs() << contentsOrEmpty(Space.path("stderr"));
    std::set<StringRef> Printed;
    for (const auto &Architectures : Report->Sources)
      for (const ModuleDecisions &Module : Architectures)
        for (const std::string &Warning : Module.Warnings)
          if (Printed.insert(Warning).second)
            errs() << Warning << '\n';
    if (Options.Verbose) {
      for (const std::string &Why : P.WhyNoVariants)
        errs() << "gridfold: " << Why << '\n';
      printDecisions(*Report, "gridfold: ", errs());
    }
    if (Error E = saveReport(Options, *Report))
      return E;
    return 0;
  }

private:
  /// Clang ignores this flag. It lets a compiler cache see what else decides the output.
  std::string cacheKeyFlag(const Exchange &Files) const {
    std::string Key;
    for (const std::string &Path :
         {Installation::own().Program, Options.Plugin, Files.settings().FactsCopy})
      Key += utohexstr(xxh3_64bits(contentsOrEmpty(Path))) + "\n";
    Key += join(Options.Only, "\n") + "\n\n" + join(Options.Skip, "\n") + "\n\n";
    Key += std::to_string(Options.MinGain) + (Options.GraphsAreFixed ? " fixed\n" : "\n");
    for (StringRef Variable : {"GRIDFOLD_TRIALS", "GRIDFOLD_TRIAL_SECONDS"})
      Key += sys::Process::GetEnv(Variable).value_or("") + "\n";
    return "-fplugin-arg-gridfold-" + utohexstr(xxh3_64bits(Key));
  }

  CommandLine addedFlags(const Plan &P, const Exchange &Files) const {
    CommandLine Flags = pluginFlags(P, Options.Plugin);
    if (!P.CompilesDeviceCode)
      return Flags;
    Flags.push_back(cacheKeyFlag(Files));
    append_range(Flags, flagsThatRecordOriginal(P));
    if (!Options.Facts.empty())
      append_values(Flags, "-Xclang", "-fdepfile-entry=" + Options.Facts);
    if (needsColourFlag(P.Command))
      Flags.emplace_back("-fcolor-diagnostics");
    return Flags;
  }

  ProgramRun captured(CommandLine Command) const {
    ProgramRun Run{
        std::move(Command),
        {{ExchangeVariable.str(), Space.directory()}, {CrashFilesVariable, Space.directory()}},
        Space.path("stdout"),
        Space.path("stderr")};
    // A cached result comes without the decisions.
    if (!Options.Report.empty())
      Run.Environment.emplace_back("CCACHE_RECACHE", "1");
    return Run;
  }

  /// Its databases show the user's command.
  Error runDriver(const Plan &P, const CommandLine &Flags, const Exchange &Files) {
    const int Status = Space.run(captured(withFlags(P.Command, Flags)));
    return joinErrors(Status == 0 ? Error::success() : makeError(Files.whyJobFailed()),
                      removeFromDatabases(P, Flags, Space.path("stdout")));
  }

  Error runInDriversPlace(const Plan &P, const Exchange &Files) {
    CommandLine ForDriver{"-fdriver-only"};
    CommandLine ForJobs = pluginFlags(P, Options.Plugin);
    if (!Options.Facts.empty())
      ForJobs.push_back("-fdepfile-entry=" + Options.Facts);
    if (needsColourFlag(P.Command))
      for (CommandLine *Flags : {&ForDriver, &ForJobs})
        Flags->emplace_back("-fcolor-diagnostics");
    // The driver itself gives its warnings and writes the compilation databases.
    if (Error E = runDriver(P, ForDriver, Files))
      return E;
    return runHostsFirst(captured({}), P, ForJobs, Files, Space);
  }

  Error runJobs(const Plan &P, const Exchange &Files) {
    // The driver writes a file for that link which its listing does not show.
    if (P.CompilesToSpirv && !P.BinaryObject.empty())
      return makeError("launch facts reach SPIR-V with -fgpu-rdc only if compiling (-c) and "
                       "linking are separate commands");
    // The host job needs the device jobs' decisions, so where it comes first they run once before.
    for (const SourceUnit &Unit : P.Units)
      if (Error E = Unit.HostComesFirst ? runTrialJobs(Unit.DeviceJobs, Options, P, Files, Space)
                                        : Error::success())
        return E;
    if (!P.CompilesToSpirv)
      return runDriver(P, addedFlags(P, Files), Files);
    if (Error E = runJobsWithSpirv(captured(withFlags(P.Command, addedFlags(P, Files))), Options, P,
                                   Files, Space))
      return E;
    // The driver itself writes the compilation databases.
    const CommandLine Flags{"-fdriver-only"};
    Space.run({withFlags(P.Command, Flags), {{"CCACHE_DISABLE", "1"}}, "/dev/null", "/dev/null"});
    return removeFromDatabases(P, Flags, Space.path("stdout"));
  }

  Expected<BuildReport> compileWithPlugin(const Plan &P) {
    const bool HostsComeFirst = canRunHostsFirst(P);
    auto Files = openExchange(Options, P, Space, HostsComeFirst);
    if (!Files)
      return Files.takeError();
    if (Error E = HostsComeFirst ? runInDriversPlace(P, *Files) : runJobs(P, *Files))
      return E;
    Expected<BuildReport> Report = collectReport(*Files, !Options.Report.empty());
    Error Fault = Report ? checkOutput(P, *Report) : Report.takeError();
    const auto HasKernels = [&](const SourceUnit &Unit) {
      const auto Launches = expectedToOptional(Files->launches(Unit.Source));
      return Launches && !Launches->Kernels.empty();
    };
    if (!Fault && Report->Sources.empty() && !P.UsesCache && any_of(P.Units, HasKernels))
      return makeError("the plugin did not report; a wrapper must pass every flag and variable on");
    if (!Fault)
      return Report;
    // A cache has stored the object that we reject. One with every kernel left alone replaces it.
    if (P.UsesCache && expectedToOptional(Exchange::create(Space.directory(), {{}, {"*"}, {}}))) {
      ProgramRun Again = captured(withFlags(P.Command, addedFlags(P, *Files)));
      Again.Environment.emplace_back("CCACHE_RECACHE", "1");
      Space.run(Again);
    }
    return Fault;
  }

  /// If the plain compile fails too, the fault is not ours and its diagnostics stand alone.
  Expected<int> compilePlainly(const std::string &Failure, const Plan &P) {
    // Our own files may be what filled the disk.
    Space.clear();
    // If the compiler crashes, the files that it leaves for a bug report must outlast ours.
    const std::string CrashFiles = sys::Process::GetEnv(CrashFilesVariable)
                                       .value_or(sys::path::parent_path(Space.directory()).str());
    if (const int Status = Space.run({P.Command, {{CrashFilesVariable, CrashFiles}}})) {
      // Without gridfold, SPIR-V often fails for another reason than it did with it.
      if (P.CompilesToSpirv && Failure != PluginFailure)
        errs() << "gridfold: note: " << Failure << '\n';
      return Status;
    }
    if (Options.Strict) {
      removeOutputs(P);
      return makeError(Failure);
    }
    errs() << "gridfold: warning: " << Failure << "; compiled plainly\n";
    if (Error E = saveReport(Options, {Failure}))
      return E;
    return 0;
  }

  const LauncherOptions &Options;
  Workspace &Space;
};

} // namespace

Expected<int> runLauncher(const LauncherOptions &Options) {
  if (Options.Command.empty() || StringRef(Options.Command.front()).starts_with("-"))
    return makeError("usage: gridfold cc [OPTIONS] COMPILER ARGS...");
  if (Error E = KernelFilter::create(Options.Only, Options.Skip).takeError())
    return E;
  Plan P;
  P.Command = Options.Command;
  P.WhyPlain = sys::Process::GetEnv(ExchangeVariable)
                   ? "another gridfold cc is running this command"
                   : whyNotAsk(Options.Command);
  if (std::unique_ptr<Workspace> Space; P.WhyPlain.empty()) {
    if (Error E = Workspace::create().moveInto(Space)) {
      P.WhyPlain = toString(std::move(E));
      P.MissesGpuCode = true;
    } else {
      P = askDriver(Options.Command, *Space);
      handOver(P.OtherProgram, *Space);
    }
    if (Options.Verbose && P.Command != Options.Command)
      errs() << "gridfold: adding --config=" << Installation::own().DebianConfig << '\n';
    // A build has many commands without device code, and they need not read the facts.
    if (Error E = P.WhyPlain.empty() ? checkOptions(Options).takeError() : Error::success())
      return E;
    // A command that the driver rejects deserves a warning only if it succeeds after all.
    if (P.WhyPlain.empty() || (P.MissesGpuCode && P.WhyPlain == RejectedCommand))
      return Launcher(Options, *Space).compile(P);
  }
  if (P.MissesGpuCode && Options.Strict)
    return makeError(P.WhyPlain);
  if (P.MissesGpuCode)
    errs() << "gridfold: warning: " << P.WhyPlain << "; compiling plainly\n";
  else if (Options.Verbose)
    errs() << "gridfold: compiling plainly: " << P.WhyPlain << '\n';
  if (Error E = saveReport(Options, {P.WhyPlain}))
    return E;
  return replaceProcess(P.Command);
}

} // namespace gridfold
