/// \file
/// Keeps LLVM from vectorising the loops whose iterations are dealt out among threads.
#pragma once

#include "llvm/IR/PassManager.h"

namespace gridfold {

/// It belongs just before the loop vectoriser, and changes only the loops' metadata.
bool keepStridedLoopsScalar(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);

} // namespace gridfold
