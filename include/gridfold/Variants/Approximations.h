/// \file
/// The GPU computes exp, log, rsqrt and the like approximately, while LLVM folds them exactly when
/// their operands are constants. Making an operand constant could so change a result's last bit.
#pragma once

#include "llvm/IR/Function.h"

#include <vector>

namespace gridfold {

struct ApproximationSources {
  /// The parameters that must not become constants.
  std::vector<uint64_t> Arguments;
  /// A size, a count or a loop counter feeds one too, so no fact about the launch is safe.
  bool Launch = false;
};

/// \p Kernel must be optimised. Operations that the user's flags allow to be approximate, and those
/// that depend on an id or on memory, do not count.
ApproximationSources findApproximationSources(const llvm::Function &Kernel);

} // namespace gridfold
