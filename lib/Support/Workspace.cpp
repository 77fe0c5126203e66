#include "gridfold/Support/Workspace.h"

#include "gridfold/Support/Error.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace gridfold {
namespace {

volatile std::sig_atomic_t Interrupted = 0;
/// The ChildProcess::id of each program. It changes only while signals are blocked.
std::vector<int> Running;

void toggle(std::vector<int> &Ids, int Id) {
  if (std::erase(Ids, Id) == 0)
    Ids.push_back(Id);
}

void signalAll(int Signal) {
  for (const int Id : Running)
    kill(Id, Signal);
}

void onSignal(int Signal) {
  signalAll(Signal);
  if (Signal == SIGTSTP)
    raise(SIGSTOP);
  else
    Interrupted = Signal;
  signalAll(SIGCONT);
}

/// A signal that our parent told us to ignore stays ignored.
void handleSignals(void (*Handler)(int)) {
  for (int Signal :
       {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGALRM, SIGUSR2, SIGXCPU, SIGXFSZ, SIGTSTP})
    if (std::signal(Signal, Handler) == SIG_IGN)
      std::signal(Signal, SIG_IGN);
}

/// LLVM's own function leaves sockets behind.
std::error_code removeAll(const std::string &Path) {
  std::error_code EC;
  std::filesystem::remove_all(Path, EC);
  return EC;
}

/// A second signal would kill clang while it deletes its partial output after the first.
void giveTime(function_ref<bool()> HasEnded) {
  constexpr unsigned Milliseconds = 500;
  for (unsigned Waited = 0; Waited < Milliseconds && !HasEnded(); ++Waited)
    usleep(1000);
}

/// Puts this process's group in the foreground.
void takeTerminal() {
  const auto Handler = std::signal(SIGTTOU, SIG_IGN);
  tcsetpgrp(STDIN_FILENO, getpgrp());
  std::signal(SIGTTOU, Handler);
}

} // namespace

Expected<std::unique_ptr<Workspace>> Workspace::create() {
  SmallString<128> Directory;
  std::array<int, 2> Pipe{};
  handleSignals(onSignal);
  std::error_code EC = pipe2(Pipe.data(), O_CLOEXEC) == 0
                           ? sys::fs::createUniqueDirectory("gridfold", Directory)
                           : errnoAsErrorCode();
  if (!EC)
    EC = sys::fs::make_absolute(Directory);
  if (EC) {
    handleSignals(SIG_DFL);
    return makeError("cannot make a temporary directory: " + EC.message());
  }
  // The jobs of an interrupted driver become our children, so that we can wait for them.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  return std::unique_ptr<Workspace>(new Workspace(std::string(Directory), Pipe));
}

Workspace::Workspace(std::string Path, std::array<int, 2> Ends)
    : Directory(std::move(Path)), Pipe(Ends) {
  const auto CleanUpAfterParent = [&] {
    prctl(PR_SET_PDEATHSIG, 0);
    close(Pipe[1]);
    for (int Id = 0; read(Pipe[0], &Id, sizeof(Id)) > 0;)
      toggle(Running, Id);
    // A job that is not dead yet may start another, or add a file.
    for (int Tries = 0; Tries < 10 && (!Running.empty() || sys::fs::exists(Directory)); ++Tries) {
      std::erase_if(Running,
                    [](int Id) { return kill(Id, SIGTERM) != 0 || kill(Id, SIGCONT) != 0; });
      std::ignore = removeAll(Directory);
      usleep(10000);
    }
    return 0;
  };
  Janitor.emplace(CleanUpAfterParent, /*LeadsGroup=*/true);
}

Workspace::~Workspace() {
  finish();
  for_each(Pipe, close);
}

static void toggleRunning(int Id) {
  if (Id == 0)
    return;
  sigset_t All;
  sigset_t Before;
  sigfillset(&All);
  sigprocmask(SIG_BLOCK, &All, &Before);
  toggle(Running, Id);
  sigprocmask(SIG_SETMASK, &Before, nullptr);
}

void Workspace::tellJanitor(int Id) const { std::ignore = write(Pipe[1], &Id, sizeof(Id)); }

void Workspace::finish() {
  while (!Programs.empty())
    stop(Programs.back());
  if (std::error_code EC = removeAll(Directory))
    errs() << "gridfold: warning: cannot remove " << Directory << ": " << EC.message() << '\n';
  Janitor.reset();
  prctl(PR_SET_CHILD_SUBREAPER, 0);
  handleSignals(SIG_DFL);
  if (Interrupted != 0)
    raise(Interrupted);
}

ChildProcess &Workspace::start(const ProgramRun &Run) {
  ChildProcess &Program = Programs.emplace_back(
      [&] {
        // This process may be killed before it could do so.
        tellJanitor(-getpid());
        if (Run.TakesTerminal)
          takeTerminal();
        setenv("TMPDIR", Directory.c_str(), /*replace=*/1);
        return becomeProgram(Run);
      },
      /*LeadsGroup=*/true);
  toggleRunning(Program.id());
  if (Interrupted != 0)
    signalAll(Interrupted);
  return Program;
}

int Workspace::wait(ChildProcess &Program) {
  const int Group = Program.id();
  const int Status = Program.wait();
  // The jobs that a driver leaves running get the chance to delete their partial outputs.
  if (Group != 0 && (Interrupted != 0 || Status > SignalStatus)) {
    giveTime([&] { return waitpid(Group, nullptr, WNOHANG) < 0; });
    kill(Group, SIGTERM);
    while (sys::RetryAfterSignal(-1, waitpid, Group, nullptr, 0) > 0) {
    }
  }
  toggleRunning(Group);
  if (Group != 0)
    tellJanitor(Group);
  Programs.remove_if([&](const ChildProcess &Each) { return &Each == &Program; });
  return Status;
}

void Workspace::stop(ChildProcess &Program) {
  giveTime([&] { return Interrupted == 0 || Program.hasEnded(); });
  if (Program.id() != 0 && (Interrupted == 0 || !Program.hasEnded()))
    kill(Program.id(), SIGTERM);
  wait(Program);
}

int Workspace::run(const ProgramRun &Run) {
  ProgramRun Own = Run;
  Own.TakesTerminal &= tcgetpgrp(STDIN_FILENO) == getpgrp();
  const int Status = wait(start(Own));
  if (Own.TakesTerminal)
    takeTerminal();
  if (Interrupted != 0)
    finish();
  return Status;
}

bool Workspace::isInterrupted() const { return Interrupted != 0; }

} // namespace gridfold
