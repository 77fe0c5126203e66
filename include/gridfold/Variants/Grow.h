/// \file
/// Grows specialised kernels from originals that LLVM has finished optimising.
///
/// A copy that starts from the source goes its own way through the optimiser, and comes out with
/// other fusions and other guesses about undefined behaviour. One that starts from the finished
/// original inherits all those choices, and only has to keep them.
#pragma once

#include "gridfold/Launch/HostValue.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Launch/Promise.h"

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

#include <chrono>

namespace gridfold {

inline constexpr llvm::StringLiteral OutOfTime = "it ran out of time";

/// What the compiler does with a module once LLVM's optimiser has run.
struct RestOfCompile {
  /// For a module that holds nothing but copies of kernels.
  std::function<void(llvm::Module &)> Optimize;
  /// For the whole module, when they are back in it.
  std::function<void(llvm::Module &)> Annotate;
  /// The compiler's own, where it has one.
  std::shared_ptr<llvm::TargetMachine> Machine;
  /// For all the trials of one module.
  std::chrono::milliseconds Deadline;
  /// A kernel's replacement may rely on these.
  Promises Promised = {};
  /// It passes the module through bitcode that leaves out the order of each value's uses.
  bool ForgetsUseOrder = false;
};

/// That of a copy which is to take the original's place.
inline std::string replacementSuffix() { return variantSuffix(0, 0); }

struct Growth {
  llvm::Function *Original;
  std::string Suffix = replacementSuffix();
  Launch Guard = {};
  /// See offerHostValues.
  HostValues Passed = {};
  /// See askForWidening; 0 for a plain variant.
  uint64_t Factor = 0;
  bool MayAskForMore = false;
  /// Constants can make LLVM unroll a nest of loops into code that then takes minutes to optimise.
  /// A kernel that grows past this many instructions of IR is abandoned.
  std::optional<uint64_t> SizeLimit = {};
};

/// The originals' fusions must have been marked. No other function of \p M changes.
void grow(llvm::Module &M, llvm::ArrayRef<Growth> All, const RestOfCompile &Rest);

bool isOversized(const llvm::Function &F, unsigned Times = 1);
bool abandonIfOversized(llvm::Function &F);
bool wasAbandoned(const llvm::Function &F);

} // namespace gridfold
