/// \file
/// One of the compiler's processes, with all that it prints and the calls that its plugin makes.
#pragma once

#include "gridfold/Passes/Exchange.h"
#include "gridfold/Support/Workspace.h"

#include <chrono>

namespace gridfold {

inline constexpr llvm::StringLiteral PluginFailure = "the compiler failed with the plugin";

/// A job has failed, and not for want of space or by a signal.
struct JobFailure : llvm::ErrorInfo<JobFailure> {
  JobFailure(llvm::StringRef Cause, std::optional<std::string> FirstError)
      : Cause(Cause), FirstError(std::move(FirstError)) {}
  void log(llvm::raw_ostream &OS) const override { OS << Cause; }
  std::error_code convertToErrorCode() const override { return llvm::inconvertibleErrorCode(); }

  static inline char ID = 0;
  /// If the same job would succeed without gridfold.
  std::string Cause;
  std::optional<std::string> FirstError;
};

struct Call {
  Greeting Hello;
  Channel Line;
};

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

  /// Nothing once it has ended well.
  llvm::Expected<std::optional<Call>> nextCall();
  /// Waits until there is something to read, or never will be. False if \p Limit passes first.
  /// Time for which this process is stopped does not count.
  bool waitFor(const Descriptor &Wanted, std::chrono::milliseconds Limit = Forever);

  /// If no message comes, the error is why the job failed.
  template <typename T>
  llvm::Expected<T> receive(
      const Channel &From, llvm::Expected<T> (*Read)(const Channel &) = [](const Channel &Line) {
        return Line.receive<T>();
      }) {
    waitFor(From.socket());
    llvm::Expected<T> Message = Read(From);
    if (Message)
      return Message;
    llvm::consumeError(Message.takeError());
    From.hangUp();
    return whyFailed();
  }

  const std::string Socket;
  /// Its standard output and standard error so far.
  std::array<std::string, 2> Printed;

private:
  RunningJob(std::string Socket, Workspace &Space) : Socket(std::move(Socket)), Space(Space) {}
  llvm::Error whyFailed();
  void drain();

  Workspace &Space;
  ChildProcess *Program = nullptr;
  int Status = 0;
  Descriptor Listening;
  /// Pipes, since a compiler would replace a file that it is given as /dev/stdout.
  std::array<Descriptor, 2> Streams;
};

} // namespace gridfold
