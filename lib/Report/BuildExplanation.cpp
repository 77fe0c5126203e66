/// \file
/// A build's decisions, launches and notes as one Report.
#include "gridfold/Report/BuildReport.h"

#include "BuildEntries.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "gridfold/Support/JsonFile.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {

namespace {

constexpr StringLiteral ExplanationField = "explanation";
constexpr StringLiteral VariantKept = "variant-kept";
constexpr uint64_t DecisionCost = 50;

void addDecisions(const BuildEntry &E, ReportRow &Original) {
  auto Say = [&](StringRef Name, const Twine &Text, StringRef Remedy = "") {
    Original.Notes.push_back(
        {"variant", Name.str(), Severity::Note, Text.str(), Remedy.str(), {}, DecisionCost});
  };
  if (E.Variant && E.row() && E.Variant->IsWide)
    Say("wide-variant-kept", formatv("launches with {0} take a wide variant: {1}",
                                     E.Guard->describe(), E.describeWidening()));
  else if (E.Variant && E.row())
    Say(VariantKept,
        formatv("launches with {0} take a variant: {1} instructions in place of {2}{3}",
                E.Guard->describe(), E.Variant->After->Instructions,
                E.Variant->Before->Instructions,
                E.ReachedFrom.empty() ? "" : "; reached from " + E.describeSites()));
  else if (E.isDeferred())
    Say("variant-deferred", "the link decides on a " + E.describeVariant());
  else if (E.Variant)
    Say("variant-declined", "no " + E.describeVariant() + ": " + E.Variant->whyUnused().text());
  if (!E.Variant && !E.Kernel->WhyLeftAlone.empty())
    Say("left-alone", "it is compiled as without gridfold: " + E.Kernel->WhyLeftAlone.text());
  if (!E.Variant && !E.Kernel->WhyNoVariants.empty())
    Say("no-variants", E.Kernel->WhyNoVariants.text());
  if (!E.WhyNotWide.empty())
    Say("no-wide-variant", "no wide variant: " + E.WhyNotWide.text());
}

} // namespace

Report explanationOf(const BuildReport &Build) {
  Report Result{"cc"};
  if (!Build.WhyPlain.empty())
    Result.Remarks.push_back("Compiled plainly: " + Build.WhyPlain);
  StringMap<std::vector<LaunchSite>> Sites;
  for (const LaunchSite &Site : Build.Sites)
    Sites[Site.Kernel].push_back(Site);
  size_t Original = 0;
  for (const BuildEntry &E : entriesOf(Build)) {
    const std::optional<ComparedKernel> Pair = E.row();
    if (!E.Variant)
      Original = Result.Rows.size();
    if (Pair || !E.Variant) {
      ReportRow Row = Pair ? reportOf({*Pair}).Rows.front() : ReportRow{E.Kernel->Name};
      Row.Processor = E.Module->Processor;
      Row.Input = E.Module->Source;
      Row.Sites = Sites.lookup(E.Kernel->Name);
      Result.Rows.push_back(std::move(Row));
    }
    addDecisions(E, Result.Rows[Original]);
  }
  for (ModuleNotes Module : Build.Notes) {
    // The trials name a variant without its unit's tag. One that no launch takes has no row.
    StringSet<> Names;
    for (const ReportRow &Row : Result.Rows)
      if (Row.Input == Module.Source && Row.Processor == Module.Processor)
        Names.insert(Row.Name);
    for (FunctionNotes &F : Module.Functions)
      if (!Names.contains(F.Symbol))
        F.Symbol = withoutUnitTag(F.Symbol);
    erase_if(Module.Functions, [&](const FunctionNotes &F) {
      return isVariantName(F.Symbol) && !Names.contains(F.Symbol);
    });
    Result.add(Module, Module.Source);
  }
  Result.addFigureNotes(/*HasReadIR=*/true);
  // Where launches take a variant, they no longer pay for what only the original needs.
  for (ReportRow &Row : Result.Rows)
    if (any_of(Row.Notes, [](const Note &N) { return N.Name == VariantKept; }))
      for (Note &N : Row.Notes)
        if (N.Topic == "need" && N.Cost < DecisionCost)
          N.Level = Severity::Detail;
  Result.sortByCost();
  return Result;
}

Error saveBuildReport(const BuildReport &Build, StringRef Path) {
  if (Path.ends_with(".html"))
    return writeFile(Path, [&](raw_ostream &OS) {
      Report Page = explanationOf(Build);
      Page.Opening = summaryOf(Build).lines();
      printPage(Page, OS);
    });
  if (Path == "-" || Path.ends_with(".txt"))
    return writeFile(Path, [&](raw_ostream &OS) { printBuildReport(Build, OS); });
  json::Value Value = toJSON(Build);
  (*Value.getAsObject())[ExplanationField] = explanationOf(Build);
  return writeJson(Path, Value);
}

Expected<std::vector<std::string>> expandReports(ArrayRef<std::string> Paths) {
  std::vector<std::string> Files;
  for (const std::string &Path : Paths) {
    const size_t First = Files.size();
    if (!sys::fs::is_directory(Path))
      Files.push_back(Path);
    copy_if(filesIn(Path), std::back_inserter(Files),
            [](StringRef File) { return File.ends_with(".json"); });
    if (Files.size() == First)
      return fileError(Path, "the directory has no report from `gridfold cc`");
  }
  return Files;
}

Expected<Report> readSavedExplanation(std::unique_ptr<MemoryBuffer> File, Summary &Sum) {
  const std::string Name = File->getBufferIdentifier().str();
  auto Value = parseJsonFile(std::move(File));
  if (!Value)
    return Value.takeError();
  const json::Object *Object = Value->getAsObject();
  const json::Value *Saved = Object ? Object->get(ExplanationField) : nullptr;
  if (!Saved || !Sum.add(*Value))
    return fileError(Name, "not a report from `gridfold cc --report`");
  Report Result;
  json::Path::Root Root;
  if (!fromJSON(*Saved, Result, Root))
    return fileError(Name, Root.getError());
  // In a whole build, most commands have no device code.
  if (Result.Rows.empty())
    Result.Remarks.clear();
  return Result;
}

} // namespace gridfold
