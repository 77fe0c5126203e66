/// \file
/// Recognises a grid that host code works out from a size.
#pragma once

#include "gridfold/Launch/Launch.h"

#include "llvm/IR/Value.h"

namespace gridfold {

/// A grid of (n + block - 1) / block, or of (n - 1) / block + 1, is meant to cover n, and one of
/// n / block to equal it.
Coverage coverageOf(llvm::Value *Size, llvm::Value *Grid, llvm::Value *Block);

} // namespace gridfold
