#include "gridfold/Support/ChildProcess.h"

#include "gridfold/Support/Files.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace gridfold {

static void redirect(int Stream, const std::string &Path) {
  if (!Path.empty())
    dup2(open(Path.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR), Stream);
}

ChildProcess::ChildProcess(function_ref<int()> Main, bool LeadsGroup) {
  const int Child = fork();
  if (Child < 0) {
    WasRefused = true;
    return;
  }
  // Both sides do this, since either may run first.
  if (LeadsGroup)
    setpgid(Child, Child);
  if (Child > 0) {
    Id = LeadsGroup ? -Child : Child;
    return;
  }
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  // The parent's handlers would delete its files. What it ignores stays ignored.
  for (int Signal = 1; Signal < NSIG; ++Signal)
    if (std::signal(Signal, SIG_DFL) == SIG_IGN)
      std::signal(Signal, SIG_IGN);
  // Outside the terminal's foreground group, a write could stop the process.
  if (LeadsGroup)
    std::signal(SIGTTOU, SIG_IGN);
  _exit(Main());
}

ChildProcess::~ChildProcess() {
  if (Id == 0)
    return;
  kill(Id, SIGKILL);
  while (sys::RetryAfterSignal(-1, waitpid, Id, nullptr, 0) > 0) {
  }
}

int ChildProcess::wait(function_ref<void()> Meanwhile) {
  if (Id == 0)
    return Lost;
  int Status = 0;
  int Ended = 0;
  while ((Ended = sys::RetryAfterSignal(-1, waitpid, std::abs(Id), &Status,
                                        Meanwhile ? WNOHANG : 0)) == 0) {
    Meanwhile();
    usleep(1000);
  }
  Id = 0;
  if (Ended < 0)
    return Lost;
  return WIFSIGNALED(Status) ? SignalStatus + WTERMSIG(Status) : WEXITSTATUS(Status);
}

bool ChildProcess::hasEnded() const {
  siginfo_t Info{};
  return Id == 0 || waitid(P_PID, std::abs(Id), &Info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         Info.si_pid != 0;
}

bool canForkSafely() { return filesIn("/proc/self/task").size() == 1; }

int becomeProgram(const ProgramRun &Run) {
  for (const auto &[Name, Value] : Run.Environment)
    setenv(Name.c_str(), Value.c_str(), /*replace=*/1);
  redirect(STDOUT_FILENO, Run.Output);
  redirect(STDERR_FILENO, Run.Errors);
  if (Run.OutputToErrors)
    dup2(STDERR_FILENO, STDOUT_FILENO);
  if (Run.MaxSeconds != 0)
    alarm(Run.MaxSeconds);
  if (!Run.Directory.empty() && chdir(Run.Directory.c_str()) != 0)
    return ChildProcess::Lost;
  return replaceProcess(Run.Command);
}

std::pair<std::string, std::string> loadingToo(const char *Variable, const std::string &Library) {
  std::string Name = Library;
  // The loader splits its list at blanks and colons.
  if (Name.find_first_of(" :") != std::string::npos)
    Name = "/proc/" + std::to_string(getpid()) + "/fd/" +
           std::to_string(open(Library.c_str(), O_RDONLY | O_CLOEXEC));
  const char *Others = std::getenv(Variable);
  return {Variable, Others ? std::string(Others) + ":" + Name : Name};
}

int replaceProcess(ArrayRef<std::string> Command) {
  assert(!Command.empty() && "a command names its program");
  std::vector<char *> Words;
  for (const std::string &Word : Command)
    Words.push_back(const_cast<char *>(Word.c_str()));
  Words.push_back(nullptr);
  execvp(Words.front(), Words.data());
  const std::error_code EC = errnoAsErrorCode();
  errs() << "gridfold: error: " << Command.front() << ": cannot run: " << EC.message() << '\n';
  constexpr int NotFound = 127;
  return EC == std::errc::no_such_file_or_directory ? NotFound : ChildProcess::Lost;
}

} // namespace gridfold
