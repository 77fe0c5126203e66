/// \file
#pragma once

#include "llvm/Passes/PassBuilder.h"

namespace gridfold {

/// \p Level is from 0 to 3.
inline llvm::OptimizationLevel optimizationLevel(unsigned Level) {
  using Levels = llvm::OptimizationLevel;
  return std::array{Levels::O0, Levels::O1, Levels::O2, Levels::O3}[Level];
}

/// Runs \p Passes on \p M with a fresh set of analyses.
void runPasses(llvm::PassBuilder &Builder, llvm::ModulePassManager Passes, llvm::Module &M);

/// For a pipeline that is a constant of ours, in the syntax of `opt -passes`.
void runPipeline(llvm::StringRef Pipeline, llvm::Module &M, llvm::TargetMachine *Machine = nullptr);

} // namespace gridfold
