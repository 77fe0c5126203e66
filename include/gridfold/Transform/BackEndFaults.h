/// \file
/// Keeps correct IR away from the places where LLVM's AMDGPU back end turns it into wrong code.
/// Most are short cuts for operands that are narrow, constant or uniform, and so are reached only
/// once gridfold's facts show that. docs/same-bits.md lists them.
#pragma once

#include "llvm/IR/Function.h"

namespace gridfold {

/// Whether the back end may compile \p F wrongly as it stands. No copy could then be relied on to
/// compute the same.
bool meetsBackEndFault(const llvm::Function &F);

/// Notes what \p F is like before it learns anything. Call it for a kernel and all its callees.
/// With \p MayAcquire, any of them may wait for another block's writes.
void noteStockCode(llvm::Function &F, bool MayAcquire);
/// Whether \p F has an operation after which it may see what other blocks wrote.
bool acquires(const llvm::Function &F);

/// It belongs after every other change to \p F.
bool avoidBackEndFaults(llvm::Function &F);

} // namespace gridfold
