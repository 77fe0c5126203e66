/// \file
/// Recognises a kernel that two trials optimised into the same code.
#pragma once

#include "llvm/IR/ModuleSlotTracker.h"

#include <string>

namespace gridfold {

/// Empty for a kernel that calls a function, whose machine code depends on the rest of the module.
/// Also empty for one that takes a function's address, since a trial cannot leave that kernel out:
/// others may call the function, and LLVM 19's back end crashes on one that nothing reaches.
std::string digestOf(const llvm::Function &Kernel, llvm::ModuleSlotTracker &Slots);

} // namespace gridfold
