#include "gridfold/Support/Workspace.h"

#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace gridfold {
namespace {

volatile std::sig_atomic_t Interrupted = 0;
/// The ChildProcess::id of the program that is being waited for.
volatile std::sig_atomic_t Foreground = 0;

void onInterrupt(int Signal) {
  Interrupted = Signal;
  if (Foreground != 0)
    kill(Foreground, Signal);
}

/// A signal that our parent told us to ignore stays ignored.
void handleInterrupts(void (*Handler)(int)) {
  for (int Signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGALRM, SIGUSR2, SIGXCPU, SIGXFSZ})
    if (std::signal(Signal, Handler) == SIG_IGN)
      std::signal(Signal, SIG_IGN);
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
  handleInterrupts(onInterrupt);
  std::error_code EC = pipe2(Pipe.data(), O_CLOEXEC) == 0
                           ? sys::fs::createUniqueDirectory("gridfold", Directory)
                           : errnoAsErrorCode();
  if (!EC)
    EC = sys::fs::make_absolute(Directory);
  if (EC) {
    handleInterrupts(SIG_DFL);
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
    int Running = 0;
    while (read(Pipe[0], &Running, sizeof(Running)) > 0) {
    }
    if (Running != 0)
      kill(Running, SIGTERM);
    // A job that is not dead yet may add a file meanwhile.
    for (int Tries = 0; Tries < 10 && sys::fs::exists(Directory); ++Tries)
      std::ignore = sys::fs::remove_directories(Directory);
    return 0;
  };
  Janitor.emplace(CleanUpAfterParent, /*LeadsGroup=*/true);
}

Workspace::~Workspace() {
  finish();
  for_each(Pipe, close);
}

void Workspace::setForeground(int Id) {
  Foreground = Id;
  std::ignore = write(Pipe[1], &Id, sizeof(Id));
}

void Workspace::clear() {
  Background.clear();
  for (const std::string &Path : filesIn(Directory))
    std::ignore = sys::fs::remove(Path);
}

void Workspace::finish() {
  Background.clear();
  if (std::error_code EC = sys::fs::remove_directories(Directory))
    errs() << "gridfold: warning: cannot remove " << Directory << ": " << EC.message() << '\n';
  Janitor.reset();
  prctl(PR_SET_CHILD_SUBREAPER, 0);
  handleInterrupts(SIG_DFL);
  if (Interrupted != 0)
    raise(Interrupted);
}

int Workspace::run(const ProgramRun &Run) {
  const bool LendsTerminal = Run.TakesTerminal && tcgetpgrp(STDIN_FILENO) == getpgrp();
  ChildProcess Child(
      [&] {
        if (LendsTerminal)
          takeTerminal();
        setenv("TMPDIR", Directory.c_str(), /*replace=*/1);
        return becomeProgram(Run);
      },
      /*LeadsGroup=*/true);
  setForeground(Child.id());
  if (Interrupted != 0)
    onInterrupt(Interrupted);
  const int Status = Child.wait();
  if (LendsTerminal)
    takeTerminal();
  // The jobs that a driver leaves running get the chance to delete their partial outputs.
  if (Foreground != 0 && (Interrupted != 0 || Status > SignalStatus)) {
    kill(Foreground, SIGTERM);
    while (sys::RetryAfterSignal(-1, waitpid, Foreground, nullptr, 0) > 0) {
    }
  }
  setForeground(0);
  if (Interrupted != 0)
    finish();
  return Status;
}

bool Workspace::isInterrupted() const { return Interrupted != 0; }

void Workspace::inBackground(function_ref<void()> Work) {
  Background.emplace_back(
      [&] {
        dropStandardStreams();
        Work();
        return 0;
      },
      /*LeadsGroup=*/true);
}

} // namespace gridfold
