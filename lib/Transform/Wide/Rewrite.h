/// \file
/// Builds the two paths of a wide kernel.
#pragma once

#include "Paths.h"

namespace gridfold {

inline constexpr llvm::StringLiteral SlowPathAttr = "gridfold-slow-path";

/// \p Ways must have found no obstacle in the kernel.
void rewriteAsWide(Narrower &N, Paths &Ways, const Widening &Wide, uint32_t WaveSize);

} // namespace gridfold
