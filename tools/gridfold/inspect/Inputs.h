/// \file
/// Whatever device code a file holds.
#pragma once

#include "Commands.h"

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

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
compileForFigures(llvm::Module &M, llvm::function_ref<void(llvm::TargetMachine &)> Prepare);

} // namespace gridfold
