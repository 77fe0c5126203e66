/// \file
/// Rewrites host IR so that each launch's sizes and arguments are plain values next to it.
#pragma once

#include "llvm/IR/InstrTypes.h"

namespace gridfold {

/// The operands of a configuration marker: the grid, the block, and the dynamic LDS.
enum MarkerOperand : uint8_t { MarkerGrid = 0, MarkerBlock = 3, MarkerSharedBytes = 6 };

/// Puts a marker call where each launch is configured, inlines the kernels' stubs, and simplifies.
/// Returns the function that the markers call, or null if none is left.
llvm::Function *exposeLaunches(llvm::Module &M);

/// Gives a body to the stub of each kernel that is only declared here, as its own file would.
llvm::SmallVector<llvm::Function *> defineForeignStubs(llvm::Module &M);

} // namespace gridfold
