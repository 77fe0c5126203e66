/// \file
#pragma once

#include "llvm/Passes/PassBuilder.h"

namespace gridfold {

/// Runs \p Passes on \p M with a fresh set of analyses.
void runPasses(llvm::PassBuilder &Builder, llvm::ModulePassManager Passes, llvm::Module &M);

/// For a pipeline that is a constant of ours, in the syntax of `opt -passes`.
void runPipeline(llvm::StringRef Pipeline, llvm::Module &M, llvm::TargetMachine *Machine = nullptr);

} // namespace gridfold
