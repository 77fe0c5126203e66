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
/// running program and to all that it started. Once those have ended the directory is removed, and
/// this process dies of the same signal. If it crashes or is killed, a process that waits for just
/// that cleans up. Only one may exist at a time.
class Workspace {
public:
  static constexpr int SignalStatus = ChildProcess::SignalStatus;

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

  static int shellStatus(int Status) { return ChildProcess::shellStatus(Status); }

private:
  Workspace(std::string Directory, std::array<int, 2> Pipe);
  void setForeground(int Id);

  std::string Directory;
  std::list<ChildProcess> Background;
  /// It reads the id of each running program from the pipe, which ends when this process does.
  std::optional<ChildProcess> Janitor;
  std::array<int, 2> Pipe;
};

} // namespace gridfold
