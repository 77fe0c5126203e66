#include "Verify.h"

#include "VerificationReport.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <csignal>
#include <set>
#include <unistd.h>

using namespace llvm;

namespace gridfold {
namespace {

Error checkPlan(const Plan &P) {
  if (!P.WhyPlain.empty())
    return makeError("cannot verify: " + P.WhyPlain);
  if (P.Units.empty())
    return makeError("cannot verify: the command compiles no HIP source for both host and device");
  if (P.CompilesToSpirv && is_contained(P.Units.front().HostJob, "-fgpu-rdc"))
    return makeError("cannot verify: SPIR-V with -fgpu-rdc");
  if (P.LinkJob.empty())
    return makeError("cannot verify: the command must link a program");
  return Error::success();
}

/// Runs the program in \p Directory, which has the files that VerifySettings describes.
ProgramRun runIn(const std::string &Directory, const BuildSummary &Build,
                 const VerifyOptions &Options) {
  VerifySettings Settings = Options.Limits;
  Settings.Directory = Directory;
  if (!Settings.IsBuilt)
    Settings.Processor = Build.Processor;
  ProgramRun Run{Options.ProgramArguments,
                 {{VerifyVariable.str(), formatv("{0}", json::Value(Settings))}}};
  if (!Settings.IsBuilt) {
    Run.Command.insert(Run.Command.begin(), Directory + "/program");
    return Run;
  }
  const StringRef Libraries = sys::path::parent_path(Options.Runtime);
  Run.Environment.push_back(loadingToo("LD_PRELOAD", Options.Runtime));
  Run.Environment.push_back(loadingToo("LD_AUDIT", Libraries.str() + "/GridFoldAudit.so"));
  return Run;
}

/// What all the processes of such a run have saved.
Expected<Verification> verdictsIn(const std::string &Directory) {
  Verification All;
  std::error_code EC;
  std::set<std::string> Files;
  for (sys::fs::directory_iterator It(Directory, EC), End; !EC && It != End; It.increment(EC))
    if (StringRef Id = It->path();
        Id.consume_front(Directory + VerificationFile.str()) && all_of(Id, isDigit))
      Files.insert(It->path());
  for (const std::string &Path : Files) {
    auto OfProcess = json::parse<Verification>(contentsOrEmpty(Path));
    if (!OfProcess)
      return fileError(Path, OfProcess.takeError());
    append_range(All.Kernels, OfProcess->Kernels);
    if (All.Processor.empty())
      All.Processor = OfProcess->Processor;
    All.RanOutOfTime |= OfProcess->RanOutOfTime;
    All.StoppedAfterSample |= OfProcess->StoppedAfterSample;
    if (All.WhyUndecided.empty())
      All.WhyUndecided = OfProcess->WhyUndecided;
  }
  return All;
}

/// The signal that ended a program, or 0.
int signalOf(int Status) {
  const int Signal = Status - ChildProcess::SignalStatus;
  return Signal > 0 && Signal < NSIG ? Signal : 0;
}

/// Whether the program without gridfold runs to its end. \p InputStart is where standard input was
/// before the first run, or -1 if it cannot go back. The answer is then no if any of it is read.
Expected<bool> stockSurvives(const BuildSummary &Build, const VerifyOptions &Options,
                             off_t InputStart, Workspace &Space) {
  const std::string Directory = Space.path("plain");
  if (Error E = Options.Limits.IsBuilt ? errorCodeToError(sys::fs::create_directory(Directory))
                                       : buildStockForCpu(Build, Options, Directory, Space))
    return E;
  if (InputStart < 0) {
    const std::string Bait = Directory + "/input";
    if (Error E = writeFile(Bait, [](raw_ostream &OS) { OS << '\n'; }))
      return E;
    if (!std::freopen(Bait.c_str(), "r", stdin))
      return fileError(Bait, errnoAsErrorCode().message());
  } else {
    lseek(STDIN_FILENO, InputStart, SEEK_SET);
  }
  ProgramRun Run = runIn(Directory, Build, Options);
  Run.Output = Run.Errors = "/dev/null";
  Run.Environment.emplace_back("GRIDFOLD_VARIANTS", "0");
  if (signalOf(Space.run(Run)) != 0 || (InputStart < 0 && lseek(STDIN_FILENO, 0, SEEK_CUR) != 0))
    return false;
  Expected<Verification> Verdicts = verdictsIn(Directory);
  if (!Verdicts)
    return Verdicts.takeError();
  return Verdicts->WhyUndecided.empty() && !Verdicts->StoppedAfterSample;
}

/// Another signal came from outside. And a program may well check a result that was allowed to
/// differ, or that could not be judged.
bool mayBlameGridfold(int Signal, const Verification &Run) {
  return is_contained({SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT}, Signal) &&
         none_of(Run.Kernels, [](const KernelVerdict &K) {
           return K.LaunchesWithinTolerance != 0 || K.Verdict == Sameness::Undecided;
         });
}

Expected<BuildSummary> build(const VerifyOptions &Options, Workspace &Space) {
  const Plan P = askDriver(Options.Build.Command, Space);
  handOver(P.OtherProgram, Space);
  if (!P.Remedy.empty())
    return makeError("cannot verify: " + P.Remedy);
  if (P.WhyPlain == RejectedCommand)
    errs() << driverComplaints(Space);
  if (Error E = checkPlan(P))
    return E;
  return buildForCpu(P, Options, Space);
}

Error checkProgram(const VerifyOptions &Options) {
  const LauncherOptions &Build = Options.Build;
  if (Options.ProgramArguments.empty())
    return makeError("usage: gridfold verify [OPTIONS] COMPILER ARGS... [-- PROGRAM ARGS...], or "
                     "gridfold verify [OPTIONS] -- PROGRAM ARGS...");
  if (!Build.Facts.empty() || !Build.Only.empty() || !Build.Skip.empty() || Build.GraphsAreFixed ||
      Build.NoWide || Build.MinGain != DefaultMinGain)
    return makeError("the options of `gridfold cc` mean nothing for a program that is built");
  const std::string &Name = Options.ProgramArguments.front();
  if (const ErrorOr<std::string> Path = sys::findProgramByName(Name);
      !Path || !sys::fs::can_execute(*Path) || sys::fs::is_directory(*Path))
    return fileError(Name, "not a program that can be run");
  return Error::success();
}

/// Empty if enough of the program has run for "same" to mean something.
std::string whyTooLittle(const RunCoverage &Ran, bool NeedsAllVariants) {
  if (Ran.Kernels != 0 && Ran.KernelsLaunched == 0)
    return "the program launched no kernel";
  // Whether a launch is large enough for a wide variant depends on the GPU.
  if (Ran.NotRun.size() == Ran.Variants && !all_of(Ran.NotRun, isWideName))
    return "no variant ran";
  return NeedsAllVariants && !Ran.NotRun.empty() ? "not every variant ran" : "";
}

Expected<VerificationReport> buildAndRun(const VerifyOptions &Options, Workspace &Space) {
  VerificationReport Report;
  Report.RanMachineCode = Options.Limits.Machine;
  Report.WasBuilt = Options.Limits.IsBuilt;
  if (Error E = Options.Limits.IsBuilt ? checkProgram(Options)
                                       : build(Options, Space).moveInto(Report.Build))
    return E;
  ProgramRun Run = runIn(Space.directory(), Report.Build, Options);
  Run.OutputToErrors = Options.Output.Json;
  Run.TakesTerminal = true;
  const off_t InputStart = lseek(STDIN_FILENO, 0, SEEK_CUR);
  Report.ProgramStatus = Space.run(Run);
  Verification &All = Report.Run;
  if (Error E = verdictsIn(Space.directory()).moveInto(All))
    return E;
  for (KernelVerdict &Kernel : All.Kernels)
    erase_if(Kernel.Findings,
             [&](const Finding &F) { return is_contained(Options.Allow, F.Name); });
  if (Options.Limits.IsBuilt)
    Report.Build.Processor = All.Processor;
  Report.Ran = RunCoverage::of(All, contentsOrEmpty(Space.directory() + RegisteredFile.str()));

  const int Signal = signalOf(Report.ProgramStatus);
  if (All.RanOutOfTime) {
    All.WhyUndecided = "the time ran out " + Report.describeCoverage();
  } else if (All.WhyUndecided.empty() && Signal != 0 && !Report.failedOnSample()) {
    bool IsOurs = false;
    if (mayBlameGridfold(Signal, All))
      if (Error E = stockSurvives(Report.Build, Options, InputStart, Space).moveInto(IsOurs))
        return E;
    (IsOurs ? Report.WhyDifferent : All.WhyUndecided) = formatv(
        "the host code died{0}: {1}", IsOurs ? " only with gridfold" : "", strsignal(Signal));
  }
  if (Report.verdict() == Sameness::Same)
    All.WhyUndecided = whyTooLittle(Report.Ran, Options.NeedsAllVariants);
  // The loader may have refused it.
  if (Report.verdict() == Sameness::Same && Report.Ran.Kernels == 0 && Report.ProgramStatus != 0 &&
      Options.Limits.IsBuilt)
    All.WhyUndecided = "the program failed, and registered no kernel";
  return Report;
}

} // namespace

Expected<int> runVerify(const VerifyOptions &Given) {
  VerifyOptions Options = Given;
  Options.Limits.IsBuilt = Options.Build.Command.empty();
  Options.Limits.Machine |= Options.Limits.IsBuilt;
  if (!sys::fs::exists(Options.Runtime))
    return fileError(Options.Runtime, "missing; install gridfold again");
  for (const std::string &Name : Options.Allow)
    if (!is_contained(faults::All, Name))
      return makeError("there is no finding named '" + Name + "'; the names are " +
                       join(faults::All, ", "));
  auto Space = Workspace::create();
  if (!Space)
    return Space.takeError();
  Expected<VerificationReport> Report = buildAndRun(Options, **Space);
  if (!Report)
    return Report.takeError();
  if (Error E = publish(
          Options.Output, [&] { return reportOf(*Report); }, [&] { return toJSON(*Report); },
          [&](raw_ostream &OS) { printVerification(*Report, OS); }))
    return E;
  constexpr int CouldNotDecide = 3;
  const Sameness Verdict = Report->verdict();
  if (Report->findings() != 0)
    return 1;
  return Verdict == Sameness::Undecided ? CouldNotDecide
                                        : static_cast<int>(Verdict != Sameness::Same);
}

} // namespace gridfold
