#pragma once

#include "llvm/IR/Function.h"

namespace gridfold {

/// False only if no loop of \p F can be waiting for what another block writes. \p F must be
/// optimised. Its callees are not looked into.
bool mayWait(const llvm::Function &F);

} // namespace gridfold
