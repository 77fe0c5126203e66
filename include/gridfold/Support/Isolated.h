/// \file
/// Work that may crash, abort or hang, done in a forked copy of this process. This is also the one
/// defence against damaged input, on which LLVM's readers do all three.
#pragma once

#include "gridfold/Support/ChildProcess.h"

#include "llvm/Support/Error.h"

#include <chrono>

namespace gridfold {

/// The error of a task that was ended at its deadline.
struct DeadlineError : llvm::ErrorInfo<DeadlineError> {
  static inline char ID = 0;
  void log(llvm::raw_ostream &OS) const override { OS << "it ran out of time"; }
  std::error_code convertToErrorCode() const override {
    return std::make_error_code(std::errc::timed_out);
  }
};

/// A computation in a child process. The child sees all of the parent's memory and may change any
/// of it; only the returned bytes come back. It prints nothing, and when it dies it runs none of
/// the parent's clean-up handlers. Several can run at once. See also canForkSafely.
class IsolatedTask {
public:
  /// \p Deadline is wall-clock time from now, whether or not anyone is waiting. With
  /// \p KeepsStreams it may read and print after all.
  explicit IsolatedTask(llvm::function_ref<llvm::Expected<std::string>()> Work,
                        std::optional<std::chrono::milliseconds> Deadline = std::nullopt,
                        bool KeepsStreams = false);
  IsolatedTask(const IsolatedTask &) = delete;
  IsolatedTask &operator=(const IsolatedTask &) = delete;
  ~IsolatedTask();

  /// The result, or what went wrong in the child, which may be a DeadlineError. Call it once.
  llvm::Expected<std::string> wait();

  /// The index of a task that is ending. Nothing if a signal, or a second, comes first.
  static std::optional<size_t> waitForAny(llvm::ArrayRef<std::unique_ptr<IsolatedTask>> Tasks);

private:
  std::optional<ChildProcess> Child;
  int Pipe = -1;
};

/// Runs \p Read in a task, and then here if it did not die there. If it did, the error says why.
/// So \p Read must change nothing but memory. Inside a task it runs once, and may end that task.
llvm::Error survive(llvm::function_ref<void()> Read);

} // namespace gridfold
