/// \file
/// The one place where gridfold starts a process and waits for it.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <string>
#include <vector>

namespace gridfold {

/// A forked copy of this process. It is killed when this object, or this process, ends first.
class ChildProcess {
public:
  /// A process that a signal ends has this status plus the signal's number, as in a shell.
  static constexpr int SignalStatus = 128;
  /// The status of a process that could not be started or waited for.
  static constexpr int Lost = 126;

  /// The child exits with what \p Main returns. A compiler driver does not pass a signal on to its
  /// jobs, so a child may lead a process group, which is then signalled and killed as one.
  explicit ChildProcess(llvm::function_ref<int()> Main, bool LeadsGroup = false);
  ChildProcess(const ChildProcess &) = delete;
  ChildProcess &operator=(const ChildProcess &) = delete;
  ~ChildProcess();

  /// What `kill` takes to signal it, or 0 if it is not running.
  int id() const { return Id; }
  /// Returns the status. If \p Meanwhile is given, it is called every millisecond until then.
  int wait(llvm::function_ref<void()> Meanwhile = nullptr);
  /// Whether `wait` would return at once.
  bool hasEnded() const;

  /// The system has refused this process a child.
  static inline bool WasRefused = false;

private:
  int Id = 0;
};

/// False if this process has several threads. A forked copy has only one, and would wait for ever
/// for a lock that another held.
bool canForkSafely();

struct ProgramRun {
  std::vector<std::string> Command;
  /// Names and values, beside those of this process.
  std::vector<std::pair<std::string, std::string>> Environment = {};
  /// Files for standard output and standard error. If empty, the stream is this process's.
  std::string Output = {};
  std::string Errors = {};
  /// Standard output goes where standard error does.
  bool OutputToErrors = false;
  /// In a Workspace, it may read from the terminal, and gets the interrupts that are typed there.
  bool TakesTerminal = false;
  /// If not 0, SIGALRM ends it after this long.
  unsigned MaxSeconds = 0;
  /// If not empty, it starts there.
  std::string Directory = {};
};

/// The entry of an environment that adds \p Library to the end of one of the loader's lists.
std::pair<std::string, std::string> loadingToo(const char *Variable, const std::string &Library);

/// Replaces this process by the program. Returns only if that fails, with a message printed and
/// the status that a shell would give.
int replaceProcess(llvm::ArrayRef<std::string> Command);
int becomeProgram(const ProgramRun &Run);

inline int runProgram(const ProgramRun &Run) {
  return ChildProcess([&] { return becomeProgram(Run); }).wait();
}

} // namespace gridfold
