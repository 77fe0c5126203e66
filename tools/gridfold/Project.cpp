#include "Project.h"

#include "gridfold/Compat/LLVM.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Isolated.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatAdapters.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Threading.h"

using namespace llvm;

namespace gridfold {
namespace {

void showProgress(StringRef Step, size_t Done, size_t Total) {
  constexpr size_t Width = 30;
  if (!sys::Process::StandardErrIsDisplayed())
    return;
  errs() << "\r\x1b[K";
  if (Done != Total)
    errs() << formatv("{0} [{1}] {2}/{3}", Step,
                      fmt_align(std::string(Done * Width / Total, '#'), AlignStyle::Left, Width),
                      Done, Total);
}

Expected<std::string> runOne(const Project &Whole, size_t Index, Project::Work Do) {
  const CompileCommand &C = Whole.Commands[Index];
  if (std::error_code EC = sys::fs::set_current_path(C.Directory))
    return fileError(C.Directory, EC.message());
  // If this process is killed, its files are gone by the time that the command ends.
  setenv("TMPDIR", Whole.Space->directory().c_str(), /*replace=*/1);
  auto Value = Do(Index);
  if (!Value)
    return Value.takeError();
  return formatv("{0}", *Value).str();
}

/// The project's first command with GPU code decides which build of gridfold serves it.
void pickBuild(ArrayRef<CompileCommand> Commands, Workspace &Space) {
  IsolatedTask Task([&] {
    for (const CompileCommand &C : Commands)
      if (whyNotAsk(C.Words).empty() && !sys::fs::set_current_path(C.Directory))
        if (Plan P = askDriver(C.Words, Space); P.CompilesDeviceCode)
          return std::move(P.OtherProgram);
    return std::string();
  });
  handOver(expectedToOptional(Task.wait()).value_or(""), Space);
}

} // namespace

Expected<Project> Project::open(const std::string &Database, unsigned Jobs) {
  auto Commands = readDatabase(Database);
  if (!Commands)
    return Commands.takeError();
  auto Space = Workspace::create();
  if (!Space)
    return Space.takeError();
  pickBuild(*Commands, **Space);
  return Project{std::move(*Commands), hardware_concurrency(Jobs).compute_thread_count(),
                 std::move(*Space)};
}

void Project::forEach(StringRef Step, ArrayRef<size_t> Wanted, Work Do,
                      function_ref<void(size_t, Expected<json::Value>)> Take) const {
  std::vector<std::unique_ptr<IsolatedTask>> Running;
  std::vector<size_t> Numbers;
  for (size_t Started = 0, Done = 0; Done < Wanted.size();) {
    for (; Started < Wanted.size() && Running.size() < Jobs; ++Started) {
      Running.push_back(
          std::make_unique<IsolatedTask>([&] { return runOne(*this, Wanted[Started], Do); }));
      Numbers.push_back(Wanted[Started]);
    }
    showProgress(Step, Done, Wanted.size());
    const std::optional<size_t> Ready = IsolatedTask::waitForAny(Running);
    if (Space->isInterrupted()) {
      Running.clear();
      Space->finish();
    }
    if (!Ready)
      continue;
    Expected<std::string> Text = Running[*Ready]->wait();
    Take(Numbers[*Ready], Text ? json::parse(*Text) : Text.takeError());
    Running.erase(Running.begin() + *Ready);
    Numbers.erase(Numbers.begin() + *Ready);
    ++Done;
  }
  showProgress("", 1, 1);
}

std::string absolutePath(const CompileCommand &Command, StringRef Path) {
  SmallString<128> Whole(Path);
  compat::makeAbsolute(Command.Directory, Whole);
  sys::path::remove_dots(Whole, /*remove_dot_dot=*/true);
  return Whole.str().str();
}

} // namespace gridfold
