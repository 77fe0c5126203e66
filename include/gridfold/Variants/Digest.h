/// \file
/// Recognises a kernel that two files have optimised into the same code.
#pragma once

#include "llvm/IR/ModuleSlotTracker.h"

#include <string>

namespace gridfold {

/// Empty for a kernel that can tell which file it came from: by a variable, by an address, or by a
/// function that another file defines.
std::string digestOf(const llvm::Function &Kernel, llvm::ModuleSlotTracker &Slots);

} // namespace gridfold
