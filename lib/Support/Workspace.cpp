#include "gridfold/Support/Workspace.h"

#include "gridfold/Support/Error.h"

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

constexpr std::array Interrupts{SIGINT, SIGTERM, SIGHUP, SIGQUIT};

volatile std::sig_atomic_t Interrupted = 0;
volatile std::sig_atomic_t ForegroundGroup = 0;

void onInterrupt(int Signal) {
  Interrupted = Signal;
  if (ForegroundGroup != 0)
    kill(-ForegroundGroup, Signal);
}

/// A signal that our parent told us to ignore stays ignored.
void handleInterrupts(void (*Handler)(int)) {
  for (int Signal : Interrupts)
    if (std::signal(Signal, Handler) == SIG_IGN)
      std::signal(Signal, SIG_IGN);
}

void redirect(int Stream, const std::string &Path) {
  if (!Path.empty())
    dup2(open(Path.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR), Stream);
}

/// A compiler driver does not pass a signal on to its jobs, so each child leads a process group
/// that can be signalled as one.
int forkGroup() {
  const int Child = fork();
  if (Child == 0) {
    handleInterrupts(SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    // Outside the terminal's foreground group, a write could stop the process.
    std::signal(SIGTTOU, SIG_IGN);
  }
  if (Child >= 0)
    setpgid(Child, Child);
  return Child;
}

/// Puts this process's group in the foreground.
void takeTerminal() {
  const auto Handler = std::signal(SIGTTOU, SIG_IGN);
  tcsetpgrp(STDIN_FILENO, getpgrp());
  std::signal(SIGTTOU, Handler);
}

void reapGroup(int Group) {
  while (sys::RetryAfterSignal(-1, waitpid, -Group, nullptr, 0) > 0) {
  }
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
  return std::unique_ptr<Workspace>(new Workspace(std::string(Directory)));
}

Workspace::Workspace(std::string Directory) : Directory(std::move(Directory)) {
  // The jobs of an interrupted driver become our children, so that we can wait for them.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

Workspace::~Workspace() { finish(); }

void Workspace::clear() {
  for (int Group : std::exchange(Background, {})) {
    kill(-Group, SIGKILL);
    reapGroup(Group);
  }
  std::error_code Ignored;
  for (sys::fs::directory_iterator It(Directory, Ignored), End; It != End; It.increment(Ignored))
    Ignored = sys::fs::remove(It->path());
}

void Workspace::finish() {
  clear();
  if (std::error_code EC = sys::fs::remove_directories(Directory))
    errs() << "gridfold: warning: cannot remove " << Directory << ": " << EC.message() << '\n';
  prctl(PR_SET_CHILD_SUBREAPER, 0);
  handleInterrupts(SIG_DFL);
  if (Interrupted != 0)
    raise(Interrupted);
}

int Workspace::run(const ProgramRun &Run) {
  const bool LendsTerminal = Run.TakesTerminal && tcgetpgrp(STDIN_FILENO) == getpgrp();
  const int Child = forkGroup();
  if (Child == 0) {
    if (LendsTerminal)
      takeTerminal();
    setenv("TMPDIR", Directory.c_str(), /*replace=*/1);
    for (const auto &[Name, Value] : Run.Environment)
      setenv(Name.c_str(), Value.c_str(), /*replace=*/1);
    redirect(STDOUT_FILENO, Run.Output);
    redirect(STDERR_FILENO, Run.Errors);
    if (Run.OutputToErrors)
      dup2(STDERR_FILENO, STDOUT_FILENO);
    _exit(replaceProcess(Run.Command));
  }
  if (Child < 0) {
    errs() << "gridfold: error: cannot start a process: " << errnoAsErrorCode().message() << '\n';
    return 1;
  }
  ForegroundGroup = Child;
  if (Interrupted != 0)
    kill(-Child, Interrupted);
  int Status = 0;
  sys::RetryAfterSignal(-1, waitpid, Child, &Status, 0);
  if (LendsTerminal)
    takeTerminal();
  // A driver that died leaves its jobs running.
  if (Interrupted != 0 || WIFSIGNALED(Status)) {
    kill(-Child, SIGTERM);
    reapGroup(Child);
  }
  ForegroundGroup = 0;
  if (Interrupted != 0)
    finish();
  return shellStatus(Status);
}

int Workspace::shellStatus(int Status) {
  return WIFSIGNALED(Status) ? SignalStatus + WTERMSIG(Status) : WEXITSTATUS(Status);
}

bool Workspace::isInterrupted() const { return Interrupted != 0; }

void Workspace::inBackground(function_ref<void()> Work) {
  const int Child = forkGroup();
  if (Child == 0) {
    for (int Stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
      redirect(Stream, "/dev/null");
    Work();
    _exit(0);
  }
  if (Child > 0)
    Background.push_back(Child);
}

int replaceProcess(ArrayRef<std::string> Command) {
  std::vector<char *> Words;
  for (const std::string &Word : Command)
    Words.push_back(const_cast<char *>(Word.c_str()));
  Words.push_back(nullptr);
  execvp(Words.front(), Words.data());
  const std::error_code EC = errnoAsErrorCode();
  errs() << "gridfold: error: " << Command.front() << ": cannot run: " << EC.message() << '\n';
  constexpr int NotFound = 127;
  constexpr int NotExecutable = 126;
  return EC == std::errc::no_such_file_or_directory ? NotFound : NotExecutable;
}

} // namespace gridfold
