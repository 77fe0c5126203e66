/// \file
/// The host code that sends a launch to a variant.
#pragma once

#include "gridfold/Variants/Decisions.h"
#include "llvm/IR/Module.h"

namespace gridfold {

/// Registers each route's variant, and makes launches of its kernel take it when its guard passes.
/// Returns whether that changed \p M.
bool addGuards(llvm::Module &M, llvm::ArrayRef<Route> Routes, uint64_t UnitTag);

} // namespace gridfold
