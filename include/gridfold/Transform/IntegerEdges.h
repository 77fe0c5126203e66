/// \file
/// Keeps a fact from showing LLVM that an integer operation is poison, where the GPU has a result.
#pragma once

#include "llvm/IR/Function.h"

namespace gridfold {

/// Makes sums and products wrap, and a shift take the low bits of its amount.
void defineIntegerEdges(llvm::Function &F);

} // namespace gridfold
