/// \file
/// Turns stages into passes.
#pragma once

#include "gridfold/Passes/Stages.h"

#include "llvm/IR/PassManager.h"

namespace gridfold {

inline llvm::PreservedAnalyses preservedIf(bool Unchanged) {
  return Unchanged ? llvm::PreservedAnalyses::all() : llvm::PreservedAnalyses::none();
}

/// It is required, so that it also runs at -O0.
class ModuleStage : public llvm::PassInfoMixin<ModuleStage> {
public:
  /// Returns whether it changed the module.
  using Body = std::function<bool(llvm::Module &, llvm::ModuleAnalysisManager &)>;
  ModuleStage(Body Run) : Run(std::move(Run)) {}

  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &Analyses) const {
    return preservedIf(!Run(M, Analyses));
  }
  static bool isRequired() { return true; }

private:
  Body Run;
};

class FunctionStage : public llvm::PassInfoMixin<FunctionStage> {
public:
  /// Returns whether it changed the function.
  using Body = bool (*)(llvm::Function &);
  explicit FunctionStage(Body Run) : Run(Run) {}

  llvm::PreservedAnalyses run(llvm::Function &F, llvm::FunctionAnalysisManager &) const {
    return preservedIf(!Run(F));
  }

private:
  Body Run;
};

} // namespace gridfold
