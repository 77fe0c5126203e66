/// \file
/// Keeps the signs of zeros and NaNs as they are when blocks merge or choices are settled.
#pragma once

#include "llvm/IR/Function.h"

namespace gridfold {

/// Call it before \p F learns anything, and after pinFusion.
void keepSigns(llvm::Function &F);

} // namespace gridfold
