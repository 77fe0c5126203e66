/// \file
/// The pass manager's interfaces that differ between LLVM's versions. The callbacks of extension
/// points differ too: end their parameters with `auto...`.
#pragma once

#include "llvm/ADT/Any.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/PassManager.h"

#if __has_include("llvm/Plugins/PassPlugin.h")
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

namespace gridfold::compat {

/// The function that an instrumentation callback is told of; null for any other unit of IR.
template <typename Unit> const llvm::Function *functionIn(const Unit &IR) {
  if constexpr (std::is_same_v<Unit, llvm::Any>) {
    const auto *F = llvm::any_cast<const llvm::Function *>(&IR);
    return F ? *F : nullptr;
  } else {
    return llvm::dyn_cast<llvm::Function>(IR);
  }
}

} // namespace gridfold::compat
