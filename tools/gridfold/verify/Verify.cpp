#include "Verify.h"

#include "VerificationReport.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <csignal>
#include <set>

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

Expected<VerificationReport> buildAndRun(const Plan &P, const VerifyOptions &Options,
                                         Workspace &Space) {
  VerificationReport Report;
  Report.RanMachineCode = Options.Limits.Machine;
  if (Error E = buildForCpu(P, Options, Space).moveInto(Report.Build))
    return E;
  VerifySettings Settings = Options.Limits;
  Settings.Directory = Space.directory();
  Settings.Processor = Report.Build.Processor;
  ProgramRun Run{{Space.path("program")},
                 {{VerifyVariable.str(), formatv("{0}", json::Value(Settings))}},
                 "",
                 ""};
  append_range(Run.Command, Options.ProgramArguments);
  Run.OutputToErrors = Options.Output.Json;
  Run.TakesTerminal = true;
  Report.ProgramStatus = Space.run(Run);

  Verification &All = Report.Run;
  std::error_code EC;
  std::set<std::string> Files;
  for (sys::fs::directory_iterator It(Space.directory(), EC), End; !EC && It != End;
       It.increment(EC))
    if (StringRef Id = It->path();
        Id.consume_front(Space.directory() + VerificationFile.str()) && all_of(Id, isDigit))
      Files.insert(It->path());
  for (const std::string &Path : Files) {
    auto OfProcess = json::parse<Verification>(contentsOrEmpty(Path));
    if (!OfProcess)
      return fileError(Path, OfProcess.takeError());
    append_range(All.Kernels, OfProcess->Kernels);
    All.RanOutOfTime |= OfProcess->RanOutOfTime;
    if (All.WhyUndecided.empty())
      All.WhyUndecided = OfProcess->WhyUndecided;
  }
  const int Signal = Report.ProgramStatus - ChildProcess::SignalStatus;
  if (All.RanOutOfTime)
    All.WhyUndecided = "the time ran out " + Report.describeCoverage();
  else if (All.WhyUndecided.empty() && Signal > 0 && Signal < NSIG && !Report.failedOnSample())
    All.WhyUndecided = std::string("the host code died: ") + strsignal(Signal);
  else if (All.WhyUndecided.empty() && All.Kernels.empty())
    All.WhyUndecided = "the program launched no kernel";
  return Report;
}

} // namespace

Expected<int> runVerify(const VerifyOptions &Options) {
  if (Options.Build.Command.empty())
    return makeError("usage: gridfold verify [OPTIONS] COMPILER ARGS... [-- PROGRAM ARGS...]");
  if (!sys::fs::exists(Options.Runtime))
    return fileError(Options.Runtime, "missing; install gridfold again");
  auto Space = Workspace::create();
  if (!Space)
    return Space.takeError();
  const Plan P = askDriver(Options.Build.Command, **Space);
  handOver(P.OtherProgram, **Space);
  if (P.WhyPlain == RejectedCommand)
    errs() << driverComplaints(**Space);
  if (Error E = checkPlan(P))
    return E;
  Expected<VerificationReport> Report = buildAndRun(P, Options, **Space);
  if (!Report)
    return Report.takeError();
  if (Error E = publish(
          Options.Output, [&] { return reportOf(*Report); }, [&] { return toJSON(*Report); },
          [&](raw_ostream &OS) { printVerification(*Report, OS); }))
    return E;
  constexpr int CouldNotDecide = 3;
  const Sameness Verdict = Report->verdict();
  return Verdict == Sameness::Undecided ? CouldNotDecide
                                        : static_cast<int>(Verdict != Sameness::Same);
}

} // namespace gridfold
