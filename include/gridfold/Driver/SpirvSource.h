/// \file
/// A HIP source that is compiled to SPIR-V. No plugin runs for that target, and clang drops most
/// launch facts before there is IR. So the same preprocessed text is also compiled for a real
/// processor, which gives the facts and runs the trials.
#pragma once

#include "gridfold/Driver/Launcher.h"

#include "llvm/IR/Function.h"

namespace gridfold {

class SpirvSource {
public:
  /// \p Job is the front-end job for SPIR-V in \p P.
  SpirvSource(const CommandLine &Job, const LauncherOptions &Options, const Plan &P,
              Workspace &Space)
      : Job(Job), Options(Options), P(P), Space(Space) {}

  /// Edits the IR that the job wrote to \p Path, and leaves its decisions in \p Files.
  llvm::Error addFactsAndVariants(const std::string &Path, const Exchange &Files);

  /// Afterwards: the job for that processor, and the unoptimised IR that it wrote.
  const CommandLine &trialJob() const { return TrialJob; }
  std::string trialBitcode() const { return Space.path("trial.bc"); }

private:
  bool succeeds(CommandLine Command, const std::string &ExchangeDirectory = "");
  void findTrialJob();
  bool compileForTrial(llvm::ArrayRef<std::string> Macros, llvm::ArrayRef<std::string> Features);
  /// Sets \p WhyNoVariants if the result is good only for its facts.
  llvm::Error recoverFacts(const llvm::Function &AnyKernel, Refusal &WhyNoVariants);
  llvm::Expected<ModuleDecisions> decide(llvm::StringRef TrialSource, const Exchange &Files);

  const CommandLine &Job;
  const LauncherOptions &Options;
  const Plan &P;
  Workspace &Space;
  CommandLine TrialJob;
};

/// Runs \p Command's jobs one by one, so that each SPIR-V source's IR can be edited between them.
/// What they print is added to the files that \p Like names.
llvm::Error runJobsWithSpirv(const ProgramRun &Like, const LauncherOptions &Options, const Plan &P,
                             const Exchange &Files, Workspace &Space);

} // namespace gridfold
