/// \file
/// The GPU computes exp, log, rsqrt and the like approximately, while LLVM folds them exactly when
/// their operands are constants. Making an operand constant could so change a result's last bit.
/// Operations that the user's flags allow to be approximate do not count.
#pragma once

#include "llvm/IR/Module.h"

#include <vector>

namespace gridfold {

/// A call counts if it may have such an operation inside it.
bool isApproximate(const llvm::Instruction &I);

/// By kernel, a sorted list that identifies each constant which reaches an approximate operation
/// when \p Optimize has run. It runs on a copy in which every such operation leaves a trace that
/// outlives it, so it does not matter where a constant comes from.
using ConstantApproximations = llvm::StringMap<std::vector<uint64_t>>;
ConstantApproximations constantApproximations(const llvm::Module &M,
                                              llvm::function_ref<void(llvm::Module &)> Optimize);

} // namespace gridfold
