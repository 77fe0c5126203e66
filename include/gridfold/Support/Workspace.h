/// \file
/// A temporary directory, and the programs that run with it.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace gridfold {

struct ProgramRun {
  std::vector<std::string> Command;
  /// Names and values, beside those of this process.
  std::vector<std::pair<std::string, std::string>> Environment = {};
  /// Files for standard output and standard error. If empty, the stream is this process's.
  std::string Output = {};
  std::string Errors = {};
  /// Standard output goes where standard error does.
  bool OutputToErrors = false;
  /// It may read from the terminal, and gets what is typed there, interrupts included.
  bool TakesTerminal = false;
};

/// While one exists, SIGINT, SIGTERM, SIGHUP and SIGQUIT go to the running programs and to all that
/// they started. Once those have ended the directory is removed, and this process dies of the
/// same signal. Only one may exist at a time.
class Workspace {
public:
  /// A program that a signal ends has this status plus the signal's number.
  static constexpr int SignalStatus = 128;

  static llvm::Expected<std::unique_ptr<Workspace>> create();
  Workspace(const Workspace &) = delete;
  Workspace &operator=(const Workspace &) = delete;
  ~Workspace();

  const std::string &directory() const { return Directory; }
  std::string path(const llvm::Twine &Name) const { return (Directory + "/" + Name).str(); }

  /// Returns the exit status as a shell would. The program's own temporary files go in here.
  int run(const ProgramRun &Run);
  /// Starts \p Work in a forked process that has no standard streams. It is killed if it has not
  /// ended by the time that the workspace does.
  void inBackground(llvm::function_ref<void()> Work);

  /// Ends the background work, and gives back the space of every file.
  void clear();

  bool isInterrupted() const;
  /// Cleans up now. If there was an interrupt, this does not return.
  void finish();

  /// For a status from `waitpid`.
  static int shellStatus(int Status);

private:
  explicit Workspace(std::string Directory);

  std::string Directory;
  std::vector<int> Background;
};

/// Replaces this process by \p Command. Returns only if that fails, with a message printed and the
/// status that a shell would give.
int replaceProcess(llvm::ArrayRef<std::string> Command);

} // namespace gridfold
