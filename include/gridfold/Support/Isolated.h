/// \file
/// Work that may crash or abort, done in a forked copy of this process.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

#include <string>

namespace gridfold {

/// A computation in a child process. The child sees all of the parent's memory and may change any
/// of it; only the returned bytes come back. It prints nothing, and when it dies it runs none of
/// the parent's clean-up handlers. Several can run at once.
class IsolatedTask {
public:
  explicit IsolatedTask(llvm::function_ref<llvm::Expected<std::string>()> Work);
  IsolatedTask(const IsolatedTask &) = delete;
  IsolatedTask &operator=(const IsolatedTask &) = delete;
  ~IsolatedTask();

  /// The result, or what went wrong in the child. Call it once.
  llvm::Expected<std::string> wait();

  /// The index of a task that is ending. Nothing if a signal, or a second, comes first.
  static std::optional<size_t> waitForAny(llvm::ArrayRef<std::unique_ptr<IsolatedTask>> Tasks);

private:
  int Child = -1;
  int Pipe = -1;
  std::error_code StartError;
};

} // namespace gridfold
