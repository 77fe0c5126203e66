#include "gridfold/Launcher/Launcher.h"

#include "gridfold/Launcher/Plan.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "gridfold/Support/Workspace.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace gridfold {
namespace {

std::string contentsOf(StringRef Path) {
  auto File = expectedToOptional(readFile(Path));
  return File ? (*File)->getBuffer().str() : "";
}

/// Clang colours its diagnostics only on a terminal, and we hold them in a file for a while.
bool needsColourFlag(ArrayRef<std::string> Command) {
  return sys::Process::StandardErrHasColors() && !sys::Process::GetEnv("NO_COLOR") &&
         none_of(Command, [](StringRef Word) {
           return Word.contains("color-diagnostics") || Word.contains("diagnostics-color");
         });
}

class Launcher {
public:
  Launcher(const LauncherOptions &Options, Workspace &Space) : Options(Options), Space(Space) {}

  Plan plan() {
    const ProgramRun Ask{withFlags(Options.Command, {"-###"}), {}, "/dev/null", Space.path("jobs")};
    const bool Accepted = Space.run(Ask) == 0;
    return planFromListing(Accepted ? contentsOf(Ask.Errors) : "");
  }

  Expected<int> compile(const Plan &P) {
    if (!sys::fs::exists(Options.Plugin))
      return compilePlainly("the plugin " + Options.Plugin + " is missing");
    ProgramRun Run{withPlugin(Options.Command, P, Options.Plugin),
                   {{"CLANG_CRASH_DIAGNOSTICS_DIR", Space.directory()}},
                   Space.path("stdout"),
                   Space.path("stderr")};
    if (needsColourFlag(Options.Command))
      Run.Command = withFlags(Run.Command, {"-fcolor-diagnostics"});
    // The output is held back until we know that the plain compile will not have to repeat it.
    if (Space.run(Run) != 0)
      return compilePlainly("the compiler failed with the plugin");
    outs() << contentsOf(Run.Output);
    errs() << contentsOf(Run.Errors);
    return 0;
  }

private:
  /// If the plain compile fails too, the fault is not ours and its diagnostics stand alone.
  Expected<int> compilePlainly(const Twine &Failure) {
    if (const int Status = Space.run({Options.Command, {}, "", ""}))
      return Status;
    if (Options.Strict)
      return makeError(Failure);
    errs() << "gridfold: warning: " << Failure << "; compiled plainly\n";
    return 0;
  }

  const LauncherOptions &Options;
  Workspace &Space;
};

} // namespace

Expected<int> runLauncher(const LauncherOptions &Options) {
  if (Options.Command.empty() || StringRef(Options.Command.front()).starts_with("-"))
    return makeError("usage: gridfold cc [OPTIONS] COMPILER ARGS...");
  std::string WhyPlain = whyNotAsk(Options.Command);
  if (WhyPlain.empty()) {
    auto Space = Workspace::create();
    if (!Space)
      return Space.takeError();
    Launcher L(Options, **Space);
    const Plan P = L.plan();
    if (P.WhyPlain.empty())
      return L.compile(P);
    WhyPlain = P.WhyPlain;
  }
  if (Options.Verbose)
    errs() << "gridfold: compiling plainly: " << WhyPlain << '\n';
  return replaceProcess(Options.Command);
}

} // namespace gridfold
