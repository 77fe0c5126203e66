/// \file
/// The GPU computes exp, log, rsqrt and the like approximately, while LLVM folds them exactly when
/// their operands are constants. Making an operand constant could so change a result's last bit.
/// Operations that the user's flags allow to be approximate do not count.
#pragma once

#include "llvm/IR/Module.h"

#include <vector>

namespace gridfold {

/// By kernel, a sorted list that identifies each constant which reaches an approximate operation
/// when \p Optimize has run. It runs on a copy in which every such operation leaves a trace that
/// outlives it, so it does not matter where a constant comes from.
using ConstantApproximations = llvm::StringMap<std::vector<uint64_t>>;
ConstantApproximations constantApproximations(const llvm::Module &M,
                                              llvm::function_ref<void(llvm::Module &)> Optimize);

struct ApproximationSources {
  /// The parameters that had better not become constants.
  std::vector<uint64_t> Arguments;
  /// A size, a count or a loop counter feeds one too.
  bool Launch = false;
};

/// A guess at what would add to that list, which saves trials. \p Kernel must be optimised.
/// Operations that depend on an id or on memory are passed over.
ApproximationSources findApproximationSources(const llvm::Function &Kernel);

} // namespace gridfold
