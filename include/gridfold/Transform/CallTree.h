/// \file
/// Gives functions their own copies of what they call, so that facts about one set of callers are
/// not weakened by another.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/IR/Module.h"

namespace gridfold {

/// Makes the direct calls in \p Roots, and below them, go to new internal copies of their callees.
/// Returns the copies. A function that the linker may replace by a different one is not copied.
///
/// Soundness: a copy computes what its original does, and only calls are redirected, so every
/// function's address stays what it was.
llvm::SmallVector<llvm::Function *> copyCallees(llvm::ArrayRef<llvm::Function *> Roots,
                                                llvm::StringRef Suffix);

/// Clang gives each OpenCL kernel an exported twin with the same body. Once it has been inlined
/// into its kernel, a twin is only an unknown caller of the kernel's helpers. This gives the twins
/// their own copies of the helpers, if any of those asks about the launch.
bool separateOpenCLTwins(llvm::Module &M);

} // namespace gridfold
