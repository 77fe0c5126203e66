/// \file
/// gridfold's stages, as plain functions on a module. Each returns whether it changed anything,
/// and leaves a module for another target as it is.
#pragma once

#include "gridfold/Analysis/ModuleFacts.h"
#include "gridfold/Passes/Pipeline.h"
#include "gridfold/Variants/Grow.h"

namespace gridfold {

/// Removes launch attributes and metadata that are malformed or known to be false, so that LLVM's
/// passes neither crash on them nor draw facts from them. Warns about the malformed ones.
bool validateModule(llvm::Module &M);

/// The kernels in which \p Promise and the folds would let LLVM evaluate an operation exactly that
/// the GPU approximates. \p Promise is given a copy of \p M.
llvm::SmallVector<llvm::Function *>
kernelsWithNewConstants(llvm::Module &M, llvm::function_ref<void(llvm::Module &)> Promise);

/// Marks those kernels to be left alone, for the promises that they already have.
bool keepApproximations(llvm::Module &M);

/// Infers launch bounds from callers to callees and folds every function with them. Calls
/// \p OnChange, if given, after each change to a function.
bool foldModule(llvm::Module &M, LinkScope Scope,
                llvm::function_ref<void(llvm::Function &)> OnChange = nullptr);
bool foldModule(ModuleFacts &Facts, llvm::function_ref<void(llvm::Function &)> OnChange = nullptr);

/// Folds a kernel with its own promises alone. It needs no call graph, so it can follow inlining.
bool foldKernel(llvm::Function &F);

/// Narrows the index arithmetic of each kernel whose grid is bounded.
bool narrowModule(llvm::Module &M);

/// See BackEndFaults.h.
bool avoidFaults(ModuleFacts &Facts);

/// Infers launch bounds and needs, and writes both as attributes.
bool annotateModule(llvm::Module &M, LinkScope Scope);
bool annotateModule(ModuleFacts &Facts);

/// Trials need the processor of every kernel.
bool canRunTrials(llvm::Module &M);
/// What the stages do to copies of the kernels of \p M, in a pipeline with these settings.
RestOfCompile restOfCompile(const llvm::Module &M, llvm::OptimizationLevel Level,
                            const PipelineOptions &Options,
                            const llvm::PassBuilder *Builder = nullptr);

/// Prints each function's facts with their reasons.
void printFacts(const llvm::Module &M, LinkScope Scope, llvm::raw_ostream &OS);

} // namespace gridfold
