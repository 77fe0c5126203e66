/// \file
/// Optimises a whole module, as `gridfold opt` does.
#pragma once

#include "gridfold/Passes/Pipeline.h"

namespace gridfold {

/// At \p Level 0 only gridfold's own passes run. At 1 to 3 they run inside LLVM's pipeline.
void optimizeModule(llvm::Module &M, unsigned Level, const PipelineOptions &Options);

} // namespace gridfold
