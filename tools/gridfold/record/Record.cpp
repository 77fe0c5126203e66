#include "Record.h"

#include "gridfold/Support/ChildProcess.h"
#include "gridfold/Support/Error.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <csignal>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

using namespace llvm;

namespace gridfold {

namespace {

volatile std::sig_atomic_t Program = 0;

Expected<Facts> earlierFacts(const RecordOptions &Options) {
  uint64_t Size = 0;
  if (Options.Replace || !sys::fs::is_regular_file(Options.Output) ||
      (!sys::fs::file_size(Options.Output, Size) && Size == 0))
    return Facts();
  auto Earlier = readFacts(Options.Output);
  // Writing the file again would drop them.
  if (Earlier && !Earlier->Warnings.empty())
    return makeError(Earlier->Warnings.front());
  return Earlier;
}

std::string directoryOf(StringRef Path) {
  return sys::path::has_parent_path(Path) ? sys::path::parent_path(Path).str() : ".";
}

} // namespace

Error checkBeforeRun(const RecordOptions &Options) {
  if (!sys::fs::exists(Options.Recorder))
    return fileError(Options.Recorder, "missing; install gridfold again");
  if (Options.Output.empty())
    return Error::success();
  const bool IsStream = Options.Output == "-" || (sys::fs::exists(Options.Output) &&
                                                  !sys::fs::is_regular_file(Options.Output));
  if (sys::fs::is_directory(Options.Output) ||
      (!IsStream && !sys::fs::can_write(directoryOf(Options.Output))))
    return fileError(Options.Output, "cannot write there");
  return earlierFacts(Options).takeError();
}

// Runs that end together, such as the ranks of one job, take turns.
Expected<Facts> claimOutput(const RecordOptions &Options) {
  flock(open(directoryOf(Options.Output).c_str(), O_RDONLY | O_CLOEXEC), LOCK_EX);
  return earlierFacts(Options);
}

int runRecorded(const RecordOptions &Options, Recording &Table, bool OutputToErrors) {
  const ProgramRun Run{
      Options.Command,
      {loadingToo("LD_PRELOAD", Options.Recorder), {recording::TableVariable, Table.path()}},
      "",
      "",
      OutputToErrors};
  ChildProcess Child([&] { return becomeProgram(Run); });
  Program = Child.id();
  for (int Signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP}) {
    struct sigaction Action{};
    Action.sa_flags = SA_SIGINFO;
    // What the terminal sends has reached the program already.
    Action.sa_sigaction = [](int Number, siginfo_t *Info, void *) {
      if (Info->si_code != SI_KERNEL && Program > 0)
        kill(Program, Number);
    };
    sigaction(Signal, &Action, nullptr);
  }
  const int Status = Child.wait([&] { Table.describeNewKernels(); });
  Program = 0;
  return Status;
}

// When the program is interrupted, what it has launched is still saved.
Expected<int> runRecord(const RecordOptions &Options) {
  if (Options.Command.empty() || Options.Output.empty())
    return makeError("usage: gridfold record -o FILE -- PROGRAM ARGS...");
  if (Error E = checkBeforeRun(Options))
    return E;
  auto Table = Recording::create();
  if (!Table)
    return Table.takeError();
  const int Status = runRecorded(Options, **Table);

  auto Merged = claimOutput(Options);
  if (!Merged)
    return Merged.takeError();
  const uint64_t Launches = (*Table)->addTo(*Merged);
  if (const uint64_t Lost = (*Table)->lostLaunches())
    errs() << "gridfold: warning: there was no room to record " << Lost << " launches\n";
  if (Launches == 0 && Status == 0)
    errs() << "gridfold: warning: no launch was seen; the program must link HIP dynamically\n";
  if (Launches != 0 || Status == 0)
    if (Error E = writeFacts(*Merged, Options.Output))
      return E;
  return Status;
}

} // namespace gridfold
