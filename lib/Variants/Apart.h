/// \file
/// Runs passes on some of a module's functions, without letting them touch the rest.
#pragma once

#include "llvm/IR/Module.h"

namespace gridfold {

/// Moves \p Functions and the variables that were copied for them to a module of their own, lets
/// \p Change work on that, and moves back what has become of them. Only their names still identify
/// them afterwards.
void changeApart(llvm::Module &M, llvm::ArrayRef<llvm::Function *> Functions,
                 llvm::function_ref<void(llvm::Module &)> Change);

} // namespace gridfold
