/// \file
/// Recognises a kernel that two trials optimised into the same code.
#pragma once

#include "llvm/IR/ModuleSlotTracker.h"

#include <string>

namespace gridfold {

/// Empty for a kernel that calls a function, whose machine code depends on the rest of the module.
std::string digestOf(const llvm::Function &Kernel, llvm::ModuleSlotTracker &Slots);

} // namespace gridfold
