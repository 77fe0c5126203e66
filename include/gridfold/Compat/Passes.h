/// \file
/// The pass manager's interfaces that differ between LLVM's versions. The callbacks of extension
/// points differ too: end their parameters with `auto...`.
#pragma once

#include "llvm/ADT/Any.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Support/CodeGen.h"

#if __has_include("llvm/Plugins/PassPlugin.h")
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

// `Any` tells types apart by the address of a variable. Without this, which LLVM 19 lacks, the
// plugin would have a copy of its own.
extern template struct llvm::Any::TypeId<const llvm::Function *>;

namespace llvm {
class PassBuilder;
class PassInstrumentationCallbacks;
class PipelineTuningOptions;
class TargetMachine;
template <typename> struct PassInfoMixin;
template <typename> struct OptionalPassInfoMixin;
} // namespace llvm

namespace gridfold::compat {

template <template <typename> class Mixin>
concept IsDefined = requires { sizeof(Mixin<void>); };
/// A pass that is required says so in its own `isRequired`.
template <typename Pass>
using PassBase = std::conditional_t<IsDefined<llvm::OptionalPassInfoMixin>,
                                    llvm::OptionalPassInfoMixin<Pass>, llvm::PassInfoMixin<Pass>>;

llvm::PassBuilder passBuilder(llvm::LLVMContext &Context, llvm::TargetMachine *Machine,
                              const llvm::PipelineTuningOptions &Tuning,
                              llvm::PassInstrumentationCallbacks *Callbacks = nullptr);

/// Whether \p U has one value in all lanes.
bool isUniform(const llvm::Use &U, llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);

/// The back end's level for an `OptimizationLevel`, which is a class or an enumeration.
llvm::CodeGenOptLevel codeGenLevel(auto Level) {
  if constexpr (std::is_enum_v<decltype(Level)>)
    return static_cast<llvm::CodeGenOptLevel>(Level);
  else
    return static_cast<llvm::CodeGenOptLevel>(Level.getSpeedupLevel());
}

/// The machine for which \p Builder's owner will generate code; null if it named none.
llvm::TargetMachine *machineOf(const llvm::PassBuilder &Builder);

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
