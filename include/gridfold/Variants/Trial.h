/// \file
/// One trial: the rest of the compile, done on a copy of the module for the sake of its figures.
#pragma once

#include "gridfold/Support/Isolated.h"
#include "gridfold/Variants/Choice.h"
#include "gridfold/Variants/Measure.h"

namespace gridfold {

/// What the compiler would do with a module from here on.
struct RestOfCompile {
  llvm::function_ref<void(llvm::Module &)> Optimize;
  llvm::CodeGenOptLevel Level;
  std::chrono::milliseconds Deadline;
  /// The back end is told to fuse products with sums, whatever the IR allows.
  bool FusesFreely = false;
};

/// Constants can make LLVM unroll a nest of loops into code that then takes minutes to optimise.
/// In a trial, a kernel that grows past \p Instructions of IR is abandoned.
void limitSize(llvm::Function &Kernel, uint64_t Instructions);
bool abandonIfOversized(llvm::Function &F);

/// It runs in a child process, which may crash or be ended at the deadline. A process with threads,
/// such as a linker, cannot safely fork; there the trial runs to its end in this one.
class Trial {
public:
  /// Starts at once. \p Prepare edits the copy of \p M. Given the \p Earlier results of the same
  /// requests, it generates no code for a kernel that is optimised into what it was then.
  Trial(llvm::Module &M, const RestOfCompile &Rest, llvm::ArrayRef<MeasureRequest> Requests,
        llvm::function_ref<void(llvm::Module &)> Prepare, llvm::ArrayRef<TrialResult> Earlier = {});

  /// One for each request, in order.
  llvm::Expected<std::vector<TrialResult>> results();

private:
  std::optional<IsolatedTask> Task;
  std::string Reply;
  std::string Failure;
};

} // namespace gridfold
