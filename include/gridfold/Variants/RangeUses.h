/// \file
/// Finds what a kernel could gain from ranges, so that a guard tests nothing else.
#pragma once

#include "gridfold/Variants/VariantPlan.h"

#include "llvm/IR/Function.h"

namespace gridfold {

/// \p Kernel must be optimised.
RangeUses findRangeUses(const llvm::Function &Kernel);

} // namespace gridfold
