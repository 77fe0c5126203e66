/// \file
/// Whatever device code a file holds.
#pragma once

#include "Commands.h"

#include "llvm/IR/Module.h"

namespace gridfold {

struct InputVisitor {
  llvm::function_ref<llvm::Error(llvm::Module &)> OnModule;
  llvm::function_ref<llvm::Error(std::vector<KernelFigures>)> OnCodeObject;
};

/// \p File is IR, or anything that forEachCodeObject takes. Errors name it.
llvm::Error visitDeviceCode(std::unique_ptr<llvm::MemoryBuffer> File,
                            const InspectArguments &Options, const InputVisitor &Visitor);

/// The figures of \p M's kernels, after \p Prepare has edited a copy of it.
llvm::Expected<std::vector<KernelFigures>>
compileForFigures(llvm::Module &M, llvm::function_ref<void()> Prepare = [] {});

/// Adds to each finding of spills the tightest bound under which that kernel of \p M has none.
void findBoundsWithoutSpills(llvm::Module &M, Report &Findings);

Report checkIR(llvm::Module &M, llvm::StringRef Input);
/// The kernels and the launches of each command in the database of \p Options.
llvm::Expected<Report> checkProject(const InspectArguments &Options);

} // namespace gridfold
