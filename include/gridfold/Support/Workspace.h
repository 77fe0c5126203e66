/// \file
/// A temporary directory, and the programs that run with it.
#pragma once

#include "gridfold/Support/ChildProcess.h"

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

#include <array>
#include <list>

namespace gridfold {

/// While one exists, a signal that would end this process, such as SIGINT or SIGPIPE, goes to the
/// running programs and to all that they started. Once those have ended the directory is removed,
/// and this process dies of the same signal. Ctrl-Z stops them all. If it crashes or is killed, a
/// process that waits for just that cleans up. Only one may exist at a time.
class Workspace {
public:
  static constexpr int SignalStatus = ChildProcess::SignalStatus;

  static llvm::Expected<std::unique_ptr<Workspace>> create();
  Workspace(const Workspace &) = delete;
  Workspace &operator=(const Workspace &) = delete;
  ~Workspace();

  const std::string &directory() const { return Directory; }
  std::string path(const llvm::Twine &Name) const { return (Directory + "/" + Name).str(); }
  std::string uniquePath() { return path(llvm::Twine(++Paths)); }

  /// The program's own temporary files go in here. Pass the result to `wait` or `stop`.
  ChildProcess &start(const ProgramRun &Run);
  /// Returns the exit status as a shell would.
  int wait(ChildProcess &Program);
  void stop(ChildProcess &Program);
  int run(const ProgramRun &Run);

  bool isInterrupted() const;
  /// Cleans up now. If there was an interrupt, this does not return.
  void finish();

private:
  Workspace(std::string Directory, std::array<int, 2> Pipe);
  void tellJanitor(int Id) const;

  std::string Directory;
  unsigned Paths = 0;
  std::list<ChildProcess> Programs;
  /// It reads each program's id from the pipe twice: at its start and at its end. The pipe ends
  /// when this process does.
  std::optional<ChildProcess> Janitor;
  std::array<int, 2> Pipe;
};

} // namespace gridfold
