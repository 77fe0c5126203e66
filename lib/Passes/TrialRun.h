/// \file
/// One trial: the rest of the compile, done in a child process for the sake of its figures.
#pragma once

#include "gridfold/Support/Isolated.h"
#include "gridfold/Variants/Approximations.h"
#include "gridfold/Variants/Measure.h"
#include "gridfold/Variants/RangeUses.h"

namespace gridfold {

/// What the compiler would do with the module from here on.
struct RestOfCompile {
  llvm::function_ref<void()> Optimize;
  llvm::CodeGenOptLevel Level;
};

struct TrialResult {
  KernelFigures Figures;
  /// These three are read from the optimised kernel, which no longer mentions what it does not use.
  ApproximationSources Approximations;
  RangeUses Uses;
  bool UsesModuleState = false;
  /// The kernel outgrew its limit, so the figures mean nothing.
  bool WasAbandoned = false;
};

/// Constants can make LLVM unroll a nest of loops into code that then takes minutes to optimise.
/// In a trial, a kernel that grows past \p Instructions of IR is abandoned.
void limitSize(llvm::Function &Kernel, uint64_t Instructions);
bool abandonIfOversized(llvm::Function &F);

class TrialRun {
public:
  /// Starts at once. \p Prepare edits the child's copy of \p M.
  TrialRun(llvm::Module &M, const RestOfCompile &Rest, llvm::ArrayRef<MeasureRequest> Requests,
           llvm::function_ref<void()> Prepare);

  /// One for each request, in order.
  llvm::Expected<std::vector<TrialResult>> results();

private:
  IsolatedTask Task;
};

} // namespace gridfold
