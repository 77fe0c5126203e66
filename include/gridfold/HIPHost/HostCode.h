/// \file
/// The host half of a HIP translation unit, on x86-64.
#pragma once

#include "gridfold/Launch/Launch.h"

#include "llvm/IR/Module.h"

namespace gridfold {

/// Reads the launches from IR as the front end emits it. \p M is rewritten to make them visible,
/// and is good for nothing afterwards.
LaunchManifest readLaunches(llvm::Module &M);

} // namespace gridfold
