#include "Commands.h"

#include "gridfold/Support/ChildProcess.h"

#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Process.h"

#include <csignal>

using namespace llvm;
using namespace gridfold;

int main(int Argc, char **Argv) {
  // A parent may hand us closed streams, which the next file would replace, and an ignored SIGCHLD,
  // which loses every child's status. Other ignored signals, as under nohup, must stay ignored.
  std::ignore = sys::Process::FixupStandardFileDescriptors();
  std::signal(SIGCHLD, SIG_DFL);
  SmallVector<int> Ignored;
  for (int Signal = 1; Signal < NSIG; ++Signal)
    if (struct sigaction Old{}; sigaction(Signal, nullptr, &Old) == 0 && Old.sa_handler == SIG_IGN)
      Ignored.push_back(Signal);
  const InitLLVM Init(Argc, Argv);
  for (int Signal : Ignored)
    std::signal(Signal, SIG_IGN);
  setBugReportMsg("This is a bug in gridfold. Please report it with the input.\n");
  Expected<int> Status = runCommandLine({Argv + 1, Argv + Argc});
  if (ChildProcess::WasRefused)
    errs() << "gridfold: note: the system refused to start a process; see `ulimit -u`\n";
  if (Status)
    return *Status;
  errs() << "gridfold: error: " << toString(Status.takeError()) << '\n';
  return BadUsageOrInput;
}
