/// \file
/// What a user has said of all the launches of a kernel.
#pragma once

#include "gridfold/Launch/Launch.h"

#include "llvm/ADT/StringMap.h"

namespace gridfold {

struct Promise {
  /// They are tightened, and imply the kernel's own.
  LaunchBounds Bounds;
  std::vector<ArgumentFact> Arguments;
};

/// By the kernel's symbol.
using Promises = llvm::StringMap<Promise>;

} // namespace gridfold
