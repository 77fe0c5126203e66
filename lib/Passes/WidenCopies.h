/// \file
#pragma once

#include "llvm/IR/PassManager.h"

namespace gridfold {

/// Widens the kernels that were asked to be. It belongs after their launch bounds are folded in.
bool widenCopies(llvm::Module &M, llvm::ModuleAnalysisManager &Analyses);

} // namespace gridfold
