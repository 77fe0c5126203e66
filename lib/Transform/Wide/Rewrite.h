/// \file
/// Builds the two paths of a wide kernel.
#pragma once

#include "Paths.h"

namespace gridfold {

inline constexpr llvm::StringLiteral SlowPathAttr = "gridfold-slow-path";

/// \p Ways must have found no obstacle in the kernel, which had blocks of \p Block.
void rewriteAsWide(Narrower &N, Paths &Ways, const Widening &Wide, const Dim3<uint32_t> &Block,
                   uint32_t WaveSize);

} // namespace gridfold
