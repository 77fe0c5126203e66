/// \file
/// `gridfold survey`: what a whole project would gain without building it, or what its build
/// gained.
#include "Commands.h"

#include "ProjectLinks.h"
#include "gridfold/Diagnose/Diagnose.h"
#include "gridfold/Launch/Facts.h"
#include "gridfold/Passes/Pipeline.h"
#include "gridfold/Passes/Stages.h"
#include "gridfold/Report/Reach.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "gridfold/Support/RunPasses.h"
#include "gridfold/Variants/Decide.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {

namespace {

struct Surveyed {
  BuildReport Build = {};
  std::vector<LinkInput> ForLink = {};
};
using Outcome = Project::Result<Surveyed>;

} // namespace

template <> struct JsonFields<Surveyed> {
  static void visit(auto &V, auto Visit) {
    JsonFields<BuildReport>::visit(V.Build, Visit);
    Visit("for_link", V.ForLink);
  }
};

namespace {

/// What the link of \p M decides takes the place of what its file predicted.
void decideAtLink(Module &M, const LinkInput &Input, const LauncherOptions &Options,
                  BuildReport &Build) {
  for (std::vector<ModuleDecisions> &Architectures : Build.Sources) {
    for (ModuleDecisions &Predicted : Architectures) {
      if (Predicted.Processor != Input.Processor || Input.Level == 0 ||
          Predicted.Source != M.getSourceFileName())
        continue;
      const RestOfCompile Rest = restOfCompile(M, optimizationLevel(Input.Level), {}, nullptr);
      adoptFromLink(Predicted,
                    decideUnsupervised(M, Rest, {{Options.MinGain}, {}, /*IsLink=*/true}));
    }
  }
  const DeviceModule Device(M);
  for (ModuleNotes &Notes : Build.Notes) {
    if (Notes.Processor != Input.Processor || Notes.Source != M.getSourceFileName())
      continue;
    Notes.Functions = explainModule(Device, isKernel).Functions;
    addMemoryNotes(Device, Notes);
  }
}

std::vector<Outcome> surveyAll(const Project &Whole, LauncherOptions Options,
                               RehearsalDepth Depth) {
  std::vector<Outcome> Outcomes(Whole.Commands.size());
  Whole.update(Depth == RehearsalDepth::Launches ? "Reading launches" : "Compiling", Outcomes,
               [&](const CompileCommand &C, Surveyed &Own) {
                 Options.Command = C.Words;
                 const auto Keep = [&](const CommandLine &Job, StringRef Bitcode) -> Error {
                   if (!isForLink(Job))
                     return Error::success();
                   return keepForLink(Job, Bitcode, Whole, Own.ForLink);
                 };
                 return rehearse(Options, Depth, Keep).moveInto(Own.Build);
               });
  ProjectLinks::update(Whole, Outcomes,
                       [&](const CompileCommand &, Surveyed &Own, Module &M, const LinkInput &In) {
                         decideAtLink(M, In, Options, Own.Build);
                       });
  return Outcomes;
}

/// Files of one name in different directories are told apart by their paths.
BuildReport combine(ArrayRef<CompileCommand> Commands, std::vector<Outcome> &Outcomes) {
  BuildReport All;
  for (auto [C, Result] : zip_equal(Commands, Outcomes)) {
    for (std::vector<ModuleDecisions> &Architectures : Result.Build.Sources)
      for (ModuleDecisions &Module : Architectures)
        Module.Source = absolutePath(C, Module.Source);
    for (ModuleNotes &Module : Result.Build.Notes)
      Module.Source = absolutePath(C, Module.Source);
    append_range(All.Sites, Result.Build.Sites);
    append_range(All.Unread, Result.Build.Unread);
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
                    const BuildReport &All, const Reach &Sites, const OutputOptions &To) {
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
  append_range(Remarks, describe(Sites));
  if (any_of(Commands, [](const CompileCommand &C) { return hasWord(C.Words, "^--?save-temps"); }))
    Remarks.emplace_back("These figures are without -save-temps, which allows no variants.");
  Remarks.push_back(formatv("Files: {0} surveyed, {1} without AMD GPU code, {2} failed.",
                            Commands.size() - Failed - Skipped, Skipped, Failed));
  auto Page = [&] {
    Report R = explanationOf(All);
    R.Title = "survey";
    R.Opening = summaryOf(All).lines();
    append_range(R.Remarks, Remarks);
    return R;
  };
  auto Json = [&] {
    json::Value Value = toJSON(All);
    (*Value.getAsObject())["files"] = std::move(Files);
    (*Value.getAsObject())["launch_sites"] = Sites;
    return Value;
  };
  return publish(To, Page, Json, [&](raw_ostream &OS) {
    printGains(All, OS);
    for (const std::string &Remark : Remarks)
      OS << Remark << '\n';
  });
}

/// It compiles nothing.
Error sumUp(const SurveyOptions &Given) {
  auto Paths = expandReports(Given.Reports);
  if (!Paths)
    return Paths.takeError();
  Summary Sum;
  Report Page{"survey"};
  for (const std::string &Path : *Paths) {
    auto File = readFile(Path);
    auto Saved = File ? readSavedExplanation(std::move(*File), Sum) : File.takeError();
    if (!Saved)
      return Saved.takeError();
    if (!Given.Output.Html.empty())
      Page.append(std::move(*Saved));
  }
  Page.sortByCost();
  Page.Opening = Sum.lines();
  if (Page.Opening.empty())
    Page.Opening = {"There is nothing to survey: no kernel was found."};
  return publish(
      Given.Output, [&] { return Page; }, [&] { return json::Object{{"overview", Sum.toJSON()}}; },
      [&](raw_ostream &OS) { OS << join(Page.Opening, "\n") << '\n'; });
}

} // namespace

Expected<int> runSurvey(const SurveyOptions &Given) {
  if (Given.Reports.empty() == Given.Database.empty())
    return makeError("give either the reports of a build, or its compilation database with -p");
  if (!Given.Reports.empty()) {
    if (Error E = sumUp(Given))
      return E;
    return 0;
  }
  auto Known = checkOptions(Given.Build);
  if (!Known)
    return Known.takeError();
  auto Whole = Project::open(Given.Database, Given.Jobs);
  if (!Whole)
    return Whole.takeError();

  SurveyOptions Options = Given;
  Options.Build.Report = Options.Output.Html;
  Facts All = *Known;
  if (!Options.FactsOut.empty())
    for (const Outcome &Result : surveyAll(*Whole, Options.Build, RehearsalDepth::Launches))
      addSites(All, Result.Build.Sites);
  if (!All.Kernels.empty()) {
    Options.Build.Facts = Whole->Space->path("facts.json");
    if (Error E = writeFacts(All, Options.Build.Facts))
      return E;
  }
  std::vector<Outcome> Outcomes = surveyAll(*Whole, Options.Build, RehearsalDepth::Decisions);
  const Reach Sites = reachOf(map_to_vector(Outcomes, [](const Outcome &O) { return &O.Build; }));
  const BuildReport Combined = combine(Whole->Commands, Outcomes);
  warnOfUnknownKernels(*Known, Combined, Given.Build.Facts);
  if (Error E = publishSurvey(Whole->Commands, Outcomes, Combined, Sites, Options.Output))
    return E;
  if (Error E = Options.FactsOut.empty() ? Error::success() : writeFacts(All, Options.FactsOut))
    return E;
  return 0;
}

} // namespace gridfold
