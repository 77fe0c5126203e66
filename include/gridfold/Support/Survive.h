/// \file
/// LLVM's readers abort or crash on some damaged input.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace gridfold {

/// Runs \p Read. If it dies, the error says why, and what it had allocated is leaked.
llvm::Error survive(llvm::function_ref<void()> Read);

} // namespace gridfold
