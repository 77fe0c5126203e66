/// \file
/// Rewrites host IR so that each launch's sizes and arguments are plain values next to it.
#pragma once

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/InstrTypes.h"

namespace gridfold {

/// The operands of a configuration marker: the grid, the block, the dynamic LDS and the LaunchKind.
enum MarkerOperand : uint8_t { MarkerGrid = 0, MarkerBlock = 3, MarkerSharedBytes = 6, MarkerKind };

struct ExposedLaunches {
  /// The function that the markers call, or null if none is left.
  llvm::Function *Marker = nullptr;
  /// Each is a call of hipLaunchKernel, or a `<<<...>>>` whose stub could not be inlined.
  llvm::SmallVector<llvm::CallBase *> Calls = {};
  /// A kernel's handle, and a function of the source that names it.
  llvm::DenseSet<std::pair<const llvm::Value *, const llvm::DISubprogram *>> Mentions = {};
};

/// Puts a marker call where each launch is configured, inlines the kernels' stubs, and simplifies.
ExposedLaunches exposeLaunches(llvm::Module &M);

/// Gives a body to the stub of each kernel that is only declared here, as its own file would.
llvm::SmallVector<llvm::Function *> defineForeignStubs(llvm::Module &M);

} // namespace gridfold
