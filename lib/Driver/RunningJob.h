/// \file
/// One of the compiler's processes, with all that it prints and the calls that its plugin makes.
#pragma once

#include "gridfold/Support/Channel.h"
#include "gridfold/Support/Workspace.h"

#include <chrono>

namespace gridfold {

/// It is stopped if it has not ended by the time that this object does.
class RunningJob {
public:
  static constexpr std::chrono::milliseconds Forever = std::chrono::milliseconds::max();

  /// The plugin is told to call \p Socket.
  static llvm::Expected<std::unique_ptr<RunningJob>> start(ProgramRun Run, std::string Socket,
                                                           Workspace &Space);
  RunningJob(const RunningJob &) = delete;
  RunningJob &operator=(const RunningJob &) = delete;
  ~RunningJob();

  /// Nothing once it has ended.
  std::optional<Channel> nextCall();
  /// Waits until there is a message to receive, or never will be. False if \p Limit passes first.
  /// Time for which this process is stopped does not count.
  bool awaits(const Channel &From, std::chrono::milliseconds Limit = Forever) {
    return waitFor(From.socket(), Limit);
  }

  const std::string Socket;
  /// Its standard output and standard error so far.
  std::array<std::string, 2> Printed;
  int Status = 0;

private:
  RunningJob(std::string Socket, Workspace &Space) : Socket(std::move(Socket)), Space(Space) {}
  bool waitFor(const Descriptor &Wanted, std::chrono::milliseconds Limit);
  void drain();

  Workspace &Space;
  ChildProcess *Program = nullptr;
  Descriptor Listening;
  /// Pipes, since a compiler would replace a file that it is given as /dev/stdout.
  std::array<Descriptor, 2> Streams;
};

} // namespace gridfold
