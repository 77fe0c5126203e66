#include "gridfold/Support/Isolated.h"

#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

using namespace llvm;

namespace gridfold {
namespace {

// A reply ends in one of these. The exit status cannot say it, since a host that ignores SIGCHLD
// never gets one. No error text has a zero byte, and a result may be cut short anywhere.
constexpr auto Succeeded = StringLiteral::withInnerNUL("\0succeeded");
constexpr auto Failed = StringLiteral::withInnerNUL("\0failed");
constexpr auto Overran = StringLiteral::withInnerNUL("\0overran");

constexpr int ReplyFD = 3;
bool IsInTask = false;

[[noreturn]] void replyAndExit(StringRef Bytes, StringRef Outcome) {
  // Waiting for the parent to read is not overrunning.
  std::signal(SIGALRM, SIG_IGN);
  raw_fd_ostream OS(ReplyFD, /*shouldClose=*/false, /*unbuffered=*/true);
  OS << Bytes << Outcome;
  _exit(0);
}

void setDeadline(std::chrono::microseconds Deadline) {
  std::signal(SIGALRM, [](int) { _exit(write(ReplyFD, Overran.data(), Overran.size()) < 0); });
  sigset_t None;
  sigemptyset(&None);
  sigprocmask(SIG_SETMASK, &None, nullptr);
  // A timer of 0 would never go off.
  const auto Time = std::lldiv(std::max<int64_t>(Deadline.count(), 1), std::micro::den);
  const itimerval Timer{{}, {Time.quot, Time.rem}};
  setitimer(ITIMER_REAL, &Timer, nullptr);
}

/// Cuts the child off from everything that the parent would notice: its open output
/// files, and the handlers that delete those files.
void detachFromParent(int Pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit NoCore{0, 0};
  setrlimit(RLIMIT_CORE, &NoCore);

  dup2(Pipe, ReplyFD);
  fcntl(ReplyFD, F_SETFD, FD_CLOEXEC);
  for (const std::string &Path : filesIn("/proc/self/fd"))
    if (int FD = 0; to_integer(sys::path::filename(Path), FD) && FD > ReplyFD)
      close(FD);
  IsInTask = true;

  // LLVM allows one handler of each kind, and clang has installed its own.
  const auto Reply = [](void *, const char *Why, bool) { replyAndExit(Why, Failed); };
  remove_fatal_error_handler();
  install_fatal_error_handler(Reply);
  remove_bad_alloc_error_handler();
  install_bad_alloc_error_handler(Reply);
  // Handlers run newest first, so this one keeps a stray exit() from running the parent's.
  std::atexit([] { _exit(1); });
}

} // namespace

IsolatedTask::IsolatedTask(function_ref<Expected<std::string>()> Work,
                           std::optional<std::chrono::milliseconds> Deadline, bool KeepsStreams) {
  std::array<int, 2> Ends{};
  if (pipe2(Ends.data(), O_CLOEXEC) != 0)
    return;
  Child.emplace([&]() -> int {
    detachFromParent(Ends[1]);
    if (!KeepsStreams)
      for (const int Stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
        dup2(open("/dev/null", O_RDWR | O_CLOEXEC), Stream);
    if (Deadline)
      setDeadline(*Deadline);
    Expected<std::string> Result = Work();
    if (!Result)
      replyAndExit(toString(Result.takeError()), Failed);
    replyAndExit(*Result, Succeeded);
  });
  close(Ends[1]);
  Pipe = Ends[0];
}

IsolatedTask::~IsolatedTask() {
  if (Child)
    close(Pipe);
}

Expected<std::string> IsolatedTask::wait() {
  if (!Child || Child->id() == 0)
    return makeError("cannot start a process: too many are running, or too many files are open");
  SmallString<0> Bytes;
  if (Error E = sys::fs::readNativeFileToEOF(Pipe, Bytes))
    return E;
  const int Signal = Child->wait() - ChildProcess::SignalStatus;
  StringRef Reply = Bytes;
  if (Reply.consume_back(Succeeded))
    return Reply.str();
  if (Reply.consume_back(Failed))
    return makeError(Reply);
  if (Reply == Overran)
    return make_error<DeadlineError>();
  return makeError(Signal > 0 ? strsignal(Signal) : "ended without a result");
}

std::optional<size_t> IsolatedTask::waitForAny(ArrayRef<std::unique_ptr<IsolatedTask>> Tasks) {
  std::vector<pollfd> Pipes;
  for (const auto &[Index, Task] : enumerate(Tasks)) {
    if (!Task->Child)
      return Index;
    Pipes.push_back({Task->Pipe, POLLIN, 0});
  }
  poll(Pipes.data(), Pipes.size(), /*timeout=*/1000);
  const auto Ready = find_if(Pipes, [](const pollfd &P) { return P.revents != 0; });
  return Ready == Pipes.end() ? std::nullopt : std::optional<size_t>(Ready - Pipes.begin());
}

Error survive(function_ref<void()> Read) {
  const auto Work = [&] {
    Read();
    return std::string();
  };
  if (Error E =
          IsInTask || !canForkSafely() ? Error::success() : IsolatedTask(Work).wait().takeError())
    return E;
  Read();
  return Error::success();
}

} // namespace gridfold
