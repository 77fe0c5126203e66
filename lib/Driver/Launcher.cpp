#include "gridfold/Driver/Launcher.h"

#include "Rehearse.h"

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
  CommandLine Command = Options.Command;
  const std::string Output = replaceValue(Command, "-o", "");
  SmallString<128> Key(Output.empty() ? join(Options.Command, " ") : Output);
  if (std::error_code EC = sys::fs::make_absolute(Key))
    return errorCodeToError(EC);
  const StringRef Stem = sys::path::filename(Output.empty() ? "build" : StringRef(Output));
  return saveBuildReport(
      Report, (Path + "/" + Stem + "-" + utohexstr(xxh3_64bits(Key.str())) + ".json").str());
}

class Launcher {
public:
  Launcher(const LauncherOptions &Options, Workspace &Space) : Options(Options), Space(Space) {}

  Expected<int> compile(const Plan &P) {
    Expected<BuildReport> Report = compileWithPlugin(P);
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
    const std::string Key = contentsOrEmpty(Options.Plugin) + "\n" + join(Options.Only, "\n") +
                            "\n\n" + join(Options.Skip, "\n") + "\n\n" +
                            contentsOrEmpty(Files.settings().FactsCopy);
    return "-frandom-seed=gridfold-" + utohexstr(xxh3_64bits(Key));
  }

  ProgramRun captured(CommandLine Command) const {
    ProgramRun Run{std::move(Command),
                   {{ExchangeVariable.str(), Space.directory()},
                    {"CLANG_CRASH_DIAGNOSTICS_DIR", Space.directory()}},
                   Space.path("stdout"),
                   Space.path("stderr")};
    // A cached result comes without the decisions.
    if (!Options.Report.empty())
      Run.Environment.emplace_back("CCACHE_RECACHE", "1");
    return Run;
  }

  Error runCaptured(CommandLine Command) {
    const ProgramRun Run = captured(std::move(Command));
    if (Space.run(Run) == 0)
      return Error::success();
    const std::string Errors = contentsOrEmpty(Run.Errors);
    const StringRef Ours = StringRef(Errors).split("gridfold: ").second.split('\n').first;
    return makeError(Ours.empty() ? StringRef(PluginFailure) : Ours.split('\x1b').first);
  }

  Expected<BuildReport> compileWithPlugin(const Plan &P) {
    auto Files = openExchange(Options, P, Space);
    if (!Files)
      return Files.takeError();
    // The driver writes a file for that link which its listing does not show.
    if (P.CompilesToSpirv && !P.BinaryObject.empty())
      return makeError("launch facts reach SPIR-V with -fgpu-rdc only if compiling (-c) and "
                       "linking are separate commands");
    // The host job needs the device jobs' decisions, so where it comes first they run once before.
    for (const SourceUnit &Unit : P.Units)
      if (Error E = Unit.HostComesFirst ? rehearseJobs(Unit.DeviceJobs, Options, P, *Files, Space)
                                        : Error::success())
        return E;

    CommandLine Command = withPlugin(Options.Command, P, Options.Plugin);
    if (P.CompilesDeviceCode)
      Command = withFlags(Command, {cacheKeyFlag(*Files)});
    if (P.CompilesDeviceCode && sys::fs::is_regular_file(Options.Facts))
      Command = withFlags(Command, {"-Xclang", "-fdepfile-entry=" + Options.Facts});
    if (P.CompilesDeviceCode && needsColourFlag(Options.Command))
      Command = withFlags(Command, {"-fcolor-diagnostics"});
    if (Error E = P.CompilesToSpirv ? runJobsWithSpirv(captured(Command), Options, P, *Files, Space)
                                    : runCaptured(Command))
      return E;
    return collectReport(*Files);
  }

  /// If the plain compile fails too, the fault is not ours and its diagnostics stand alone.
  Expected<int> compilePlainly(const std::string &Failure, const Plan &P) {
    // Our own files may be what filled the disk.
    Space.clear();
    if (const int Status = Space.run({Options.Command})) {
      // Without gridfold, SPIR-V often fails for another reason than it did with it.
      if (P.CompilesToSpirv && Failure != PluginFailure)
        errs() << "gridfold: note: " << Failure << '\n';
      return Status;
    }
    if (Options.Strict)
      return makeError(Failure);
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
  std::string WhyPlain = sys::Process::GetEnv(ExchangeVariable)
                             ? "another gridfold cc is running this command"
                             : whyNotAsk(Options.Command);
  if (WhyPlain.empty()) {
    auto Space = Workspace::create();
    if (!Space && Options.Strict)
      return Space.takeError();
    if (Space) {
      const Plan P = askDriver(Options.Command, **Space);
      // A build has many commands without device code, and they need not read the facts.
      if (Error E = P.WhyPlain.empty() ? checkOptions(Options).takeError() : Error::success())
        return E;
      if (P.WhyPlain.empty())
        return Launcher(Options, **Space).compile(P);
      WhyPlain = P.WhyPlain;
    } else {
      WhyPlain = toString(Space.takeError());
      errs() << "gridfold: warning: " << WhyPlain << "; compiling plainly\n";
    }
  }
  if (Options.Verbose)
    errs() << "gridfold: compiling plainly: " << WhyPlain << '\n';
  if (Error E = saveReport(Options, {WhyPlain}))
    return E;
  return replaceProcess(Options.Command);
}

} // namespace gridfold
