#include "gridfold/Support/Isolated.h"

#include "gridfold/Support/Error.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace gridfold {
namespace {

// The last byte of a reply. A reply without one was cut short.
constexpr char Succeeded = 'S';
constexpr char Failed = 'F';

constexpr int ReplyFD = 3;

[[noreturn]] void replyAndExit(StringRef Bytes, char Outcome) {
  raw_fd_ostream OS(ReplyFD, /*shouldClose=*/false);
  OS << Bytes << Outcome;
  OS.flush();
  _exit(0);
}

/// Cuts the child off from everything that the parent would notice: its terminal, its open output
/// files, and the handlers that delete those files on a crash.
void detachFromParent(int Pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (int Signal = 1; Signal < NSIG; ++Signal)
    std::signal(Signal, SIG_DFL);
  const rlimit NoCore{0, 0};
  setrlimit(RLIMIT_CORE, &NoCore);

  dup2(Pipe, ReplyFD);
  fcntl(ReplyFD, F_SETFD, FD_CLOEXEC);
  closefrom(ReplyFD + 1);
  const int Null = open("/dev/null", O_RDWR);
  for (int Standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    dup2(Null, Standard);

  remove_fatal_error_handler();
  install_fatal_error_handler([](void *, const char *Why, bool) { replyAndExit(Why, Failed); });
  // Handlers run newest first, so this one keeps a stray exit() from running the parent's.
  std::atexit([] { _exit(1); });
}

} // namespace

IsolatedTask::IsolatedTask(function_ref<Expected<std::string>()> Work) {
  std::array<int, 2> Ends{};
  if (pipe2(Ends.data(), O_CLOEXEC) != 0) {
    StartError = errnoAsErrorCode();
    return;
  }
  Child = fork();
  if (Child == 0) {
    detachFromParent(Ends[1]);
    Expected<std::string> Result = Work();
    if (!Result)
      replyAndExit(toString(Result.takeError()), Failed);
    replyAndExit(*Result, Succeeded);
  }
  if (Child < 0)
    StartError = errnoAsErrorCode();
  close(Ends[1]);
  Pipe = Ends[0];
}

IsolatedTask::~IsolatedTask() {
  if (Child > 0) {
    kill(Child, SIGKILL);
    sys::RetryAfterSignal(-1, waitpid, Child, nullptr, 0);
  }
  if (Pipe >= 0)
    close(Pipe);
}

Expected<std::string> IsolatedTask::wait() {
  if (StartError)
    return makeError("cannot start a process: " + StartError.message());
  SmallString<0> Reply;
  if (Error E = sys::fs::readNativeFileToEOF(Pipe, Reply))
    return E;
  int Status = 0;
  sys::RetryAfterSignal(-1, waitpid, std::exchange(Child, -1), &Status, 0);
  if (WIFSIGNALED(Status))
    return makeError(strsignal(WTERMSIG(Status)));
  if (Reply.empty() || WEXITSTATUS(Status) != 0)
    return makeError("ended without a result");
  if (Reply.pop_back_val() != Succeeded)
    return makeError(Reply);
  return std::string(Reply);
}

std::optional<size_t> IsolatedTask::waitForAny(ArrayRef<std::unique_ptr<IsolatedTask>> Tasks) {
  std::vector<pollfd> Pipes;
  for (const auto &[Index, Task] : enumerate(Tasks)) {
    if (Task->StartError)
      return Index;
    Pipes.push_back({Task->Pipe, POLLIN, 0});
  }
  poll(Pipes.data(), Pipes.size(), /*timeout=*/1000);
  const auto Ready = find_if(Pipes, [](const pollfd &P) { return P.revents != 0; });
  return Ready == Pipes.end() ? std::nullopt : std::optional<size_t>(Ready - Pipes.begin());
}

} // namespace gridfold
