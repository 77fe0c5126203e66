/// \file
/// Rewrites one function with what is known about its launches.
#pragma once

#include "gridfold/Analysis/PointerFlow.h"
#include "gridfold/Launch/LaunchBounds.h"

namespace gridfold {

struct FoldResult {
  bool Changed = false;
  /// Calls may have gone, or have fewer targets.
  bool ChangedCalls = false;
  /// The function now asks for the hidden arguments. Its caller must see to it that neither it
  /// nor anything that calls it still promises not to.
  bool AddedHiddenReads = false;
};

/// \p Bounds must be tightened, and hold for every call of \p F. \p ModuleFlow, if given, lets
/// loads through arguments and call results be recognised. `optnone` functions are left alone.
FoldResult foldFunction(llvm::Function &F, const LaunchBounds &Bounds, const DeviceModule &M,
                        const PointerFlow *ModuleFlow);

} // namespace gridfold
