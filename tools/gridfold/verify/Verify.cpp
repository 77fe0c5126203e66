#include "Verify.h"

#include "Build.h"
#include "VerificationReport.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <csignal>

using namespace llvm;

namespace gridfold {
namespace {

Error checkPlan(const Plan &P) {
  if (!P.WhyPlain.empty())
    return makeError("cannot verify: " + P.WhyPlain);
  if (P.Units.empty())
    return makeError("cannot verify: the command compiles no HIP source for both host and device");
  if (P.CompilesToSpirv && !P.BinaryObject.empty())
    return makeError("cannot verify: SPIR-V with -fgpu-rdc");
  if (P.LinkJob.empty())
    return makeError("cannot verify: the command must link a program");
  return Error::success();
}

Expected<VerificationReport> buildAndRun(const Plan &P, const VerifyOptions &Options,
                                         Workspace &Space) {
  VerificationReport Report;
  if (Error E = buildForCpu(P, Options, Space).moveInto(Report.Decisions))
    return E;
  VerifySettings Settings = Options.Limits;
  Settings.Directory = Space.directory();
  for (const ModuleDecisions &Module : Report.Decisions)
    if (!Module.Kernels.empty() && Module.Kernels.front().Before)
      Settings.Processor = StringRef(Module.Kernels.front().Before->Processor).split(':').first;
    else if (Settings.Processor.empty())
      Settings.Processor = StringRef(Module.Processor).split(':').first;
  ProgramRun Run{{Space.path("program")},
                 {{VerifyVariable.str(), formatv("{0}", json::Value(Settings))}},
                 "",
                 ""};
  append_range(Run.Command, Options.ProgramArguments);
  Run.OutputToErrors = Options.Output.Json;
  Run.TakesTerminal = true;
  Report.ProgramStatus = Space.run(Run);

  if (auto File = expectedToOptional(readFile(Space.directory() + VerificationFile.str())))
    if (Error E = json::parse<Verification>((*File)->getBuffer()).moveInto(Report.Run))
      return E;
  const int Signal = Report.ProgramStatus - Workspace::SignalStatus;
  if (Signal == SIGALRM)
    Report.Run.RanOutOfTime = true;
  else if (Signal > 0 && Signal < NSIG && Report.Run.WhyUndecided.empty())
    Report.Run.WhyUndecided = std::string("the host code died: ") + strsignal(Signal);
  if (Report.Run.Kernels.empty() && Report.Run.WhyUndecided.empty())
    Report.Run.WhyUndecided = Report.Run.RanOutOfTime ? "the time ran out before the first launch"
                                                      : "the program launched no kernel";
  return Report;
}

} // namespace

Expected<int> runVerify(const VerifyOptions &Options) {
  if (Options.Build.Command.empty())
    return makeError("usage: gridfold verify [OPTIONS] COMPILER ARGS... [-- PROGRAM ARGS...]");
  if (!sys::fs::exists(Options.Runtime))
    return fileError(Options.Runtime, "missing; build gridfold where HIP's headers are installed");
  if (Error E = checkOptions(Options.Build).takeError())
    return E;
  auto Space = Workspace::create();
  if (!Space)
    return Space.takeError();
  // The old driver shows each job by itself, and the two make the same kernels.
  const Plan P = askDriver(withFlags(Options.Build.Command, {"--no-offload-new-driver"}), **Space);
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
                                        : static_cast<int>(Verdict == Sameness::Different);
}

} // namespace gridfold
