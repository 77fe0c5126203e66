/// \file
/// `gridfold survey`: what a whole project would gain, without building it.
#include "Commands.h"

#include "gridfold/Compat/LLVM.h"
#include "gridfold/Launch/Facts.h"
#include "gridfold/Report/BuildReport.h"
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

struct Outcome {
  BuildReport Build = {};
  std::string Failure = {};
};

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

Expected<std::string> surveyOne(const CompileCommand &C, LauncherOptions Options, TrialDepth Depth,
                                const Workspace &Outer) {
  if (std::error_code EC = sys::fs::set_current_path(C.Directory))
    return fileError(C.Directory, EC.message());
  // If this process is killed, its files are gone by the time that the survey ends.
  setenv("TMPDIR", Outer.directory().c_str(), /*replace=*/1);
  Options.Command = C.Words;
  auto Build = runTrials(Options, Depth);
  if (!Build)
    return Build.takeError();
  return formatv("{0}", json::Value(fieldsToJSON(*Build))).str();
}

std::vector<Outcome> surveyAll(ArrayRef<CompileCommand> Commands, const SurveyOptions &Options,
                               TrialDepth Depth, Workspace &Space) {
  const size_t Jobs = hardware_concurrency(Options.Jobs).compute_thread_count();
  std::vector<Outcome> Outcomes(Commands.size());
  std::vector<std::unique_ptr<IsolatedTask>> Running;
  std::vector<size_t> Numbers;
  for (size_t Started = 0, Done = 0; Done < Commands.size();) {
    for (; Started < Commands.size() && Running.size() < Jobs; ++Started) {
      Running.push_back(std::make_unique<IsolatedTask>(
          [&] { return surveyOne(Commands[Started], Options.Build, Depth, Space); }));
      Numbers.push_back(Started);
    }
    showProgress(Depth == TrialDepth::Launches ? "Reading launches" : "Compiling", Done,
                 Commands.size());
    const std::optional<size_t> Ready = IsolatedTask::waitForAny(Running);
    if (Space.isInterrupted()) {
      Running.clear();
      Space.finish();
    }
    if (!Ready)
      continue;
    Outcome &Result = Outcomes[Numbers[*Ready]];
    Expected<std::string> Reply = Running[*Ready]->wait();
    json::Path::Root Problem;
    if (Reply)
      fieldsFromJSON(cantFail(json::parse(*Reply)), Result.Build, Problem);
    else
      Result.Failure = toString(Reply.takeError());
    Running.erase(Running.begin() + *Ready);
    Numbers.erase(Numbers.begin() + *Ready);
    ++Done;
  }
  showProgress("", 1, 1);
  return Outcomes;
}

/// The project's first command with GPU code decides which build of gridfold surveys it.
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

/// Files of one name in different directories are told apart by their paths.
BuildReport combine(ArrayRef<CompileCommand> Commands, std::vector<Outcome> &Outcomes) {
  BuildReport All;
  for (auto [C, Result] : zip_equal(Commands, Outcomes)) {
    auto Place = [&](std::string &Source) {
      SmallString<128> Path(Source);
      compat::makeAbsolute(C.Directory, Path);
      sys::path::remove_dots(Path, /*remove_dot_dot=*/true);
      Source = Path.str();
    };
    for (std::vector<ModuleDecisions> &Architectures : Result.Build.Sources)
      for (ModuleDecisions &Module : Architectures)
        Place(Module.Source);
    for (ModuleNotes &Module : Result.Build.Notes)
      Place(Module.Source);
    append_range(All.Sites, Result.Build.Sites);
    std::ranges::move(Result.Build.Sources, std::back_inserter(All.Sources));
    std::ranges::move(Result.Build.Notes, std::back_inserter(All.Notes));
  }
  return All;
}

void warnOfUnknownKernels(const Facts &Given, const BuildReport &All, StringRef File) {
  std::vector<std::string> Symbols;
  for (const std::vector<ModuleDecisions> &Architectures : All.Sources)
    for (const KernelDecision &Kernel : Architectures.front().Kernels)
      Symbols.push_back(Kernel.Name);
  for (const std::string &Warning : FactsIndex(Given, Symbols).unknownNames(/*IsPartial=*/false))
    errs() << "gridfold: warning: " << File << ": " << Warning << '\n';
}

Error publishSurvey(ArrayRef<CompileCommand> Commands, ArrayRef<Outcome> Outcomes,
                    const BuildReport &All, const OutputOptions &To) {
  std::vector<std::string> Remarks;
  json::Array Files;
  size_t Failed = 0;
  for (auto [C, Result] : zip_equal(Commands, Outcomes)) {
    const StringRef Status = !Result.Failure.empty()         ? "failed"
                             : Result.Build.WhyPlain.empty() ? "surveyed"
                                                             : "skipped";
    Files.push_back(json::Object{{"file", C.File},
                                 {"directory", json::fixUTF8(C.Directory)},
                                 {"status", Status},
                                 {"why", json::fixUTF8(Result.Failure + Result.Build.WhyPlain)}});
    if (!Result.Failure.empty())
      Remarks.push_back(printable(C.File + " failed: " + Result.Failure));
    Failed += Result.Failure.empty() ? 0 : 1;
  }
  const size_t Skipped =
      count_if(Outcomes, [](const Outcome &O) { return !O.Build.WhyPlain.empty(); });
  if (Failed != 0 && Failed + Skipped == Commands.size())
    return makeError("no file could be surveyed; " + Remarks.front());
  Remarks.push_back(formatv("Files: {0} surveyed, {1} without AMD GPU code, {2} failed.",
                            Commands.size() - Failed - Skipped, Skipped, Failed));
  auto Page = [&] {
    Report R = explanationOf(All);
    R.Title = "survey";
    append_range(R.Remarks, Remarks);
    return R;
  };
  auto Json = [&] {
    json::Value Value = toJSON(All);
    (*Value.getAsObject())["files"] = std::move(Files);
    return Value;
  };
  return publish(To, Page, Json, [&](raw_ostream &OS) {
    printGains(All, OS);
    for (const std::string &Remark : Remarks)
      OS << Remark << '\n';
  });
}

} // namespace

Expected<int> runSurvey(const SurveyOptions &Given) {
  auto Commands = readDatabase(Given.Database);
  if (!Commands)
    return Commands.takeError();
  auto Known = checkOptions(Given.Build);
  if (!Known)
    return Known.takeError();
  auto Space = Workspace::create();
  if (!Space)
    return Space.takeError();
  pickBuild(*Commands, **Space);

  SurveyOptions Options = Given;
  Options.Build.Report = Options.Output.Html;
  Facts All = *Known;
  if (!Options.FactsOut.empty())
    for (const Outcome &Result : surveyAll(*Commands, Options, TrialDepth::Launches, **Space))
      addSites(All, Result.Build.Sites);
  if (!All.Kernels.empty()) {
    Options.Build.Facts = (*Space)->path("facts.json");
    if (Error E = writeFacts(All, Options.Build.Facts))
      return E;
  }
  std::vector<Outcome> Outcomes = surveyAll(*Commands, Options, TrialDepth::Decisions, **Space);
  const BuildReport Combined = combine(*Commands, Outcomes);
  warnOfUnknownKernels(*Known, Combined, Given.Build.Facts);
  if (Error E = publishSurvey(*Commands, Outcomes, Combined, Options.Output))
    return E;
  if (Error E = Options.FactsOut.empty() ? Error::success() : writeFacts(All, Options.FactsOut))
    return E;
  return 0;
}

} // namespace gridfold
