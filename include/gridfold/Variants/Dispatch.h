/// \file
/// The host code that sends a launch to a variant.
#pragma once

#include "gridfold/Variants/Decisions.h"
#include "llvm/IR/Module.h"

namespace gridfold {

struct GuardSettings {
  /// See variantSuffix.
  uint64_t UnitTag = 0;
  /// The user promises that no kernel node of a graph is read, edited or updated.
  bool GraphsAreFixed = false;
};

/// Registers the variant of each route that \p Architectures agree on, and makes launches of its
/// kernel take it when its guard passes. Returns whether that changed \p M.
bool addGuards(llvm::Module &M, llvm::ArrayRef<ModuleDecisions> Architectures,
               const GuardSettings &Settings);

} // namespace gridfold
