#include "gridfold/Support/Workspace.h"

#include "gridfold/Support/Error.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>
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
  handleInterrupts(onInterrupt);
  SmallString<128> Directory;
  if (std::error_code EC = sys::fs::createUniqueDirectory("gridfold", Directory)) {
    handleInterrupts(SIG_DFL);
    return makeError("cannot make a temporary directory: " + EC.message());
  }
  if (sys::fs::make_absolute(Directory))
    return makeError("the working directory is gone");
  // The jobs of an interrupted driver become our children, so that we can wait for them.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  return std::unique_ptr<Workspace>(new Workspace(std::string(Directory)));
}

void Workspace::clear() {
  Background.clear();
  std::error_code Ignored;
  for (sys::fs::directory_iterator It(Directory, Ignored), End; It != End; It.increment(Ignored))
    Ignored = sys::fs::remove(It->path());
}

void Workspace::finish() {
  Background.clear();
  if (std::error_code EC = sys::fs::remove_directories(Directory))
    errs() << "gridfold: warning: cannot remove " << Directory << ": " << EC.message() << '\n';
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
  Foreground = Child.id();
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
  Foreground = 0;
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
