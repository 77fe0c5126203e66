/// \file
/// `gridfold check -p`: each command's device code as its compiler builds it, and its launches.
#include "Inputs.h"

#include "ProjectLinks.h"
#include "gridfold/AMDGPU/ModuleFile.h"
#include "gridfold/Diagnose/Rules.h"
#include "gridfold/Passes/LaunchFaults.h"
#include "gridfold/Support/Error.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {
namespace {

void addLaunchFaults(Module &M, ArrayRef<LaunchSite> Sites, Report &Into) {
  StringMap<ReportRow *> Rows;
  StringMap<uint64_t> StaticLds;
  for (ReportRow &Row : Into.Rows) {
    Rows[Row.Name] = &Row;
    if (Row.After)
      StaticLds[sourceName(Row.Name)] = Row.After->LdsBytes;
  }
  for (LaunchFault &Fault : findLaunchFaults(M, Sites, StaticLds))
    Rows[Fault.Kernel->getName()]->Notes.push_back(std::move(Fault.Said));
}

struct Outcome {
  bool HasDeviceCode = false;
  Report Found = {};
  std::vector<LinkInput> ForLink = {};
  std::vector<LaunchSite> Sites = {};

  void check(Module &M, const CompileCommand &C) {
    Report Own = checkIR(M, absolutePath(C, C.File));
    addLaunchFaults(M, Sites, Own);
    for (ReportRow &Row : Own.Rows)
      for (Note &N : Row.Notes)
        for (Frame &Step : N.Chain)
          Step.File = Step.File.empty() ? "" : absolutePath(C, Step.File);
    Found.append(std::move(Own));
  }
};

} // namespace

template <> struct JsonFields<Outcome> {
  static void visit(auto &V, auto Visit) {
    Visit("has_device_code", V.HasDeviceCode);
    Visit("found", V.Found);
    Visit("for_link", V.ForLink);
    Visit("sites", V.Sites);
  }
};

namespace {

Error checkCommand(const CompileCommand &C, const Project &Whole, Outcome &Into) {
  LauncherOptions Options;
  Options.Command = C.Words;
  LLVMContext Context;
  std::vector<std::unique_ptr<Module>> Modules;
  auto Host =
      rehearse(Options, RehearsalDepth::StockCode, [&](const CommandLine &Job, StringRef Bitcode) {
        return isForLink(Job)
                   ? keepForLink(Job, Bitcode, Whole, Into.ForLink)
                   : readDeviceModule(Bitcode, "", Context).moveInto(Modules.emplace_back());
      });
  if (!Host)
    return Host.takeError();
  Into.HasDeviceCode = Host->WhyPlain.empty();
  Into.Sites = std::move(Host->Sites);
  for (const std::unique_ptr<Module> &M : Modules)
    Into.check(*M, C);
  return Error::success();
}

/// A kernel in a header is compiled by every file that uses it.
void dropRepeats(Report &R) {
  StringSet<> Seen;
  for (ReportRow &Row : R.Rows)
    erase_if(Row.Notes, [&](const Note &N) {
      const Frame Place = N.Chain.empty() ? Frame{"", Row.Input} : N.Chain.front();
      return !Seen.insert(formatv("{0} {1} {2} {3} {4}", Row.Name, Row.Processor, Place.File,
                                  Place.Line, N.Text)
                              .str())
                  .second;
    });
}

} // namespace

Expected<Report> checkProject(const InspectArguments &Options) {
  auto Whole = Project::open(Options.Database, Options.Jobs);
  if (!Whole)
    return Whole.takeError();
  Report Result;
  size_t Checked = 0;
  std::vector<std::string> Failures;
  std::vector<Project::Result<Outcome>> Results(Whole->Commands.size());
  Whole->update("Checking", Results, [&](const CompileCommand &C, Outcome &Own) {
    return checkCommand(C, *Whole, Own);
  });
  ProjectLinks::update(
      *Whole, Results,
      [](const CompileCommand &C, Outcome &Own, Module &M, const LinkInput &) { Own.check(M, C); });
  for (auto [C, Reply] : zip_equal(Whole->Commands, Results)) {
    Report Own = std::move(Reply.Found);
    Checked += Reply.HasDeviceCode && Reply.Failure.empty() ? 1 : 0;
    if (!Reply.Failure.empty()) {
      Failures.push_back(printable(C.File + ": " + Reply.Failure));
      Own.Rows.push_back({C.File, "", absolutePath(C, C.File)});
      Own.Rows.back().Notes.push_back(
          rules::NotMeasured.finding("the file is not checked: " + Reply.Failure));
      Own.Rows.back().Notes.back().Remedy =
          "make its command compile, with every generated header in place";
    }
    Result.append(std::move(Own));
  }
  if (Checked == 0 && !Failures.empty())
    return makeError("no file could be checked; " + Failures.front());
  dropRepeats(Result);
  Result.Remarks = {formatv("Files: {0} checked, {1} without AMD GPU code, {2} failed.", Checked,
                            Results.size() - Checked - Failures.size(), Failures.size())};
  return Result;
}

} // namespace gridfold
