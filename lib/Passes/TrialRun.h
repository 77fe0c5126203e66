/// \file
/// One trial: the rest of the compile, done in a child process for the sake of its figures.
#pragma once

#include "gridfold/Support/Isolated.h"
#include "gridfold/Trial/Measure.h"

namespace gridfold {

/// What the compiler would do with the module from here on.
struct RestOfCompile {
  llvm::function_ref<void()> Optimize;
  llvm::CodeGenOptLevel Level;
};

class TrialRun {
public:
  /// Starts at once. \p Prepare edits the child's copy of \p M.
  TrialRun(llvm::Module &M, const RestOfCompile &Rest, llvm::ArrayRef<MeasureRequest> Requests,
           llvm::function_ref<void()> Prepare);

  /// The figures for each request, in order.
  llvm::Expected<std::vector<KernelFigures>> figures();

private:
  IsolatedTask Task;
};

} // namespace gridfold
