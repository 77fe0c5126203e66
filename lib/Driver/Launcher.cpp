#include "gridfold/Driver/Launcher.h"

#include "CheckOutput.h"
#include "CommandRecords.h"
#include "JobList.h"

#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Passes/Exchange.h"
#include "gridfold/Report/BuildReport.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/xxhash.h"

#include <set>

using namespace llvm;

namespace gridfold {
namespace {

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
    for (const StringRef Given : outputsOf(Job))
      if (const std::string Path = P.resolve(Given);
          sys::fs::get_file_type(Path, /*Follow=*/false) == sys::fs::file_type::regular_file)
        std::ignore = sys::fs::remove(Path);
}

Error compileWithPlugin(const LauncherOptions &Options, const Plan &P, Workspace &Space,
                        CompileResult &Result) {
  auto List = jobsFor(P, Options, Space);
  if (!List)
    return List.takeError();
  Error Failure = runJobs(List->Jobs, Options, P, Space, !Options.Report.empty(), Result);
  if (Error E =
          joinErrors(std::move(Failure), removeFromDatabases(P, List->DriverFlags, Result.Output)))
    return E;
  if (!Result.WasCalled && !P.UsesCache && !P.Units.empty())
    return makeError("the plugin did not report; a wrapper must pass every flag and variable on");
  Error Fault = checkOutput(P, Result.Report);
  if (!Fault && ChildProcess::WasRefused)
    return makeError("the output could not be read");
  // A cache has stored the object that we reject. One with every kernel left alone replaces it.
  if (Fault && P.UsesCache) {
    LauncherOptions Again = Options;
    Again.Skip = {"*"};
    List->Jobs.front().Run.Environment.emplace_back("CCACHE_RECACHE", "1");
    consumeError(runJobs(List->Jobs, Again, P, Space, /*WantsEverySite=*/false, Result));
  }
  return Fault;
}

/// If the plain compile fails too, the fault is not ours and its diagnostics stand alone.
Expected<int> compilePlainly(const std::string &Failure, const LauncherOptions &Options,
                             const Plan &P, Workspace &Space) {
  // If the compiler crashes, the files that it leaves for a bug report must outlast ours.
  const std::string CrashFiles = sys::Process::GetEnv(CrashFilesVariable)
                                     .value_or(sys::path::parent_path(Space.directory()).str());
  // Our own files may be what filled the disk.
  for (const std::string &Path : filesIn(Space.directory()))
    std::ignore = sys::fs::remove(Path);
  if (const int Status = Space.run({P.Command, {{CrashFilesVariable, CrashFiles}}})) {
    // Without gridfold, SPIR-V often fails for another reason than it did with it.
    if (P.CompilesToSpirv && Failure != PluginFailure)
      errs() << "gridfold: note: " << Failure << '\n';
    if (!P.Remedy.empty())
      errs() << "gridfold: note: " << P.Remedy << '\n';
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

Expected<int> publish(const CompileResult &Result, const LauncherOptions &Options, const Plan &P) {
  // The output was held back until we knew that a plain compile would not repeat it.
  outs() << Result.Output;
  outs().flush();
  errs() << Result.Errors;
  std::set<StringRef> Printed;
  for (const auto &Architectures : Result.Report.Sources)
    for (const ModuleDecisions &Module : Architectures)
      for (const std::string &Warning : Module.Warnings)
        if (Printed.insert(Warning).second)
          errs() << Warning << '\n';
  if (Options.Verbose) {
    for (const std::string &Why : P.WhyNoVariants)
      errs() << "gridfold: " << Why << '\n';
    printDecisions(Result.Report, "gridfold: ", errs());
  }
  if (Error E = saveReport(Options, Result.Report))
    return E;
  return 0;
}

} // namespace

Expected<Facts> checkOptions(const LauncherOptions &Options) {
  if (Error E = KernelFilter::create(Options.Only, Options.Skip).takeError())
    return E;
  if (Options.Facts.empty())
    return Facts();
  if (!sys::fs::is_regular_file(Options.Facts) &&
      (Options.Facts == "-" || sys::fs::exists(Options.Facts)))
    return fileError(Options.Facts, "the facts must be in a regular file");
  auto Known = readFacts(Options.Facts);
  if (Known)
    for (const std::string &Warning : Known->Warnings)
      errs() << "gridfold: warning: " << Warning << '\n';
  return Known;
}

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
    if (P.WhyPlain.empty() || (P.MissesGpuCode && P.WhyPlain == RejectedCommand)) {
      CompileResult Result;
      Error Failure = P.WhyPlain.empty() ? compileWithPlugin(Options, P, *Space, Result)
                                         : makeError(P.WhyPlain);
      if (!Failure)
        return publish(Result, Options, P);
      const std::string Why = toString(std::move(Failure));
      if (!ChildProcess::WasRefused)
        return compilePlainly(Why, Options, P, *Space);
      // The compiler needs this process's place too.
      P.WhyPlain = "the system allows too few processes";
      P.MissesGpuCode = true;
    }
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
