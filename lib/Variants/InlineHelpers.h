/// \file
/// Of an inline host function the linker keeps one copy, which has at most one file's guards. So a
/// file's calls go to its own copy, wherever a second copy cannot be noticed.
#pragma once

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/Module.h"

namespace gridfold {

class InlineHelpers {
public:
  /// \p M must have no guards yet.
  explicit InlineHelpers(const llvm::Module &M);

  /// Makes \p Guarded local to its file if that is safe, and then likewise its inline callers.
  void keepOwnCopy(llvm::Function &Guarded);

private:
  llvm::SmallPtrSet<const llvm::Function *, 16> Copyable;
};

} // namespace gridfold
