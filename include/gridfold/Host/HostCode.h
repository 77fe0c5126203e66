/// \file
/// The host half of a HIP translation unit, on x86-64.
#pragma once

#include "gridfold/Model/Decisions.h"

#include "llvm/IR/Module.h"

namespace gridfold {

/// Reads the launches from IR as the front end emits it. \p M is rewritten to make them visible,
/// and is good for nothing afterwards.
LaunchManifest readLaunches(llvm::Module &M);

/// Registers each route's variant, and makes launches of its kernel take it when its guard passes.
/// Returns whether that changed \p M.
bool addGuards(llvm::Module &M, llvm::ArrayRef<Route> Routes, uint64_t UnitTag);

} // namespace gridfold
