/// \file
/// LLVM 22's `amdgpu-lower-kernel-attributes` miscompiles a few patterns, and our folds can expose
/// them. It stays in the pipeline, but passes over the functions that have one.
#pragma once

#include "llvm/IR/PassInstrumentation.h"

namespace gridfold {

void avoidLoweringDefects(llvm::PassInstrumentationCallbacks &Callbacks);

} // namespace gridfold
