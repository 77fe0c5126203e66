/// \file
/// A HIP source that is compiled to SPIR-V. No plugin runs for that target, and clang drops most
/// launch facts before there is IR. So the same preprocessed text is also compiled for a real
/// processor, which gives the facts and runs the trials.
#pragma once

#include "gridfold/Driver/Plan.h"
#include "gridfold/Variants/Decisions.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/Module.h"

namespace gridfold {

inline constexpr llvm::StringLiteral SpirvProcessor = "amdgcnspirv";

class SpirvSource {
public:
  /// \p Job is the front-end job for SPIR-V in \p P.
  SpirvSource(const CommandLine &Job, const Plan &P, Workspace &Space)
      : Job(Job), P(P), Space(Space) {}

  /// Reads the IR that the job wrote, and gives it the facts. If \p Path is "-", it is taken out
  /// of \p Printed.
  llvm::Error read(std::string Path, std::string &Printed);
  bool hasKernels() const { return !Twins.empty(); }
  bool canHaveVariants() const { return hasKernels() && WhyNoVariants.empty(); }
  /// It compiles the IR for that processor, and writes nothing.
  CommandLine trialJob() const;
  /// What the decisions of that job mean for this source.
  ModuleDecisions adopt(ModuleDecisions Decided) const;
  /// Puts the IR back, with its variants.
  llvm::Error write(const ModuleDecisions &Agreed, uint64_t UnitTag);

private:
  std::string trialBitcode() const { return Space.path("trial.bc"); }
  void findTrialJob();
  bool compileForTrial(llvm::ArrayRef<std::string> Macros, llvm::ArrayRef<std::string> Features);
  /// Sets WhyNoVariants if the result is good only for its facts.
  llvm::Error recoverFacts(const llvm::Function &AnyKernel);

  const CommandLine &Job;
  const Plan &P;
  Workspace &Space;
  CommandLine TrialJob;
  std::string Path;
  llvm::LLVMContext Context;
  std::unique_ptr<llvm::Module> M;
  /// The kernels to which both targets pass their arguments alike, since a guard names them by
  /// position.
  llvm::StringSet<> Twins;
  Refusal WhyNoVariants;
};

} // namespace gridfold
