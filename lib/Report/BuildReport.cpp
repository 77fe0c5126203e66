#include "gridfold/Report/BuildReport.h"

#include "BuildEntries.h"

#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Report/Comparison.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {
namespace {

/// The first variant whose guard holds all of \p L, or else the original.
BuildEntry &taken(MutableArrayRef<BuildEntry> OfKernel, const Launch &L) {
  auto *Found =
      find_if(OfKernel, [&](const BuildEntry &E) { return E.Guard && E.Guard->meet(L) == L; });
  return Found == OfKernel.end() ? OfKernel.front() : *Found;
}

Comparison rowsOf(ArrayRef<BuildEntry> Entries) {
  Comparison Rows;
  for (const BuildEntry &E : Entries)
    if (std::optional<ComparedKernel> Row = E.row())
      Rows.push_back(std::move(*Row));
  return Rows;
}

} // namespace

json::Value toJSON(const BuildReport &Report) {
  const std::vector<BuildEntry> Entries = entriesOf(Report);
  json::Array Kernels;
  json::Array Declined;
  for (const BuildEntry &E : Entries) {
    if (const std::optional<ComparedKernel> Row = E.row()) {
      json::Object Object = toJSON(*Row);
      Object["source"] = json::fixUTF8(E.Module->Source);
      if (E.Launches != 0)
        Object["recorded_launches"] = E.Launches;
      if (E.Variant)
        Object["guard"] = E.Guard;
      if (!E.Variant && !E.Kernel->WhyLeftAlone.empty())
        Object["why_left_alone"] = E.Kernel->WhyLeftAlone;
      if (!E.Variant && !E.Kernel->WhyNoVariants.empty())
        Object["why_no_variants"] = E.Kernel->WhyNoVariants;
      Kernels.push_back(std::move(Object));
    } else if (E.Variant) {
      Declined.push_back(json::Object{{"kernel", E.Kernel->Name},
                                      {"processor", E.Module->Processor},
                                      {"guard", E.Variant->Guard},
                                      {"why", E.whyDeclined()}});
    }
  }
  json::Object Result{{"kernels", std::move(Kernels)},
                      {"declined", std::move(Declined)},
                      {"sites", Report.Sites},
                      {"summary", summaryJSON(rowsOf(Entries))}};
  if (!Report.WhyPlain.empty())
    Result["why_plain"] = Report.WhyPlain;
  return Result;
}

void printDecisions(const BuildReport &Report, StringRef Prefix, raw_ostream &OS) {
  for (const BuildEntry &E : entriesOf(Report)) {
    auto Say = [&](const Twine &Text) {
      OS << Prefix << functionName(E.Kernel->Name) << " on " << E.Module->Processor << ": " << Text
         << '\n';
    };
    if (E.Variant && E.Guard && E.row())
      Say("variant for " + E.Guard->describe());
    else if (E.Variant)
      Say("variant declined: " + E.whyDeclined());
    if (!E.Variant && !E.Kernel->WhyLeftAlone.empty())
      Say("the original is left alone: " + E.Kernel->WhyLeftAlone);
    if (!E.Variant && !E.Kernel->WhyNoVariants.empty())
      Say("no variants: " + E.Kernel->WhyNoVariants);
  }
}

void printBuildReport(const BuildReport &Report, raw_ostream &OS) {
  if (!Report.WhyPlain.empty()) {
    OS << "Compiled plainly: " << Report.WhyPlain << '\n';
    return;
  }
  printComparison(rowsOf(entriesOf(Report)), OS);
  OS << '\n';
  printDecisions(Report, "", OS);
  OS << '\n';
  for (const LaunchSite &Site : Report.Sites)
    for (const Launch &L : Site.Launches)
      OS << formatv("{0}:{1}: {2}: {3}\n", Site.File, Site.Line, functionName(Site.Kernel),
                    L.describe());
  OS << '\n';
  // The decisions were given above.
  gridfold::Report Notes = explanationOf(Report);
  for (ReportRow &Row : Notes.Rows)
    erase_if(Row.Notes, [](const Note &N) { return N.Topic == "variant"; });
  printExplanation(Notes, /*ShowsAll=*/false, OS);
}

std::vector<BuildEntry> entriesOf(const BuildReport &Report) {
  std::vector<BuildEntry> Entries;
  for (const std::vector<ModuleDecisions> &Architectures : Report.Sources) {
    std::map<std::pair<std::string, uint64_t>, Launch> Guards;
    for (const Route &R : agreeOnRoutes(Architectures))
      Guards[{R.Kernel, R.Slot}] = R.Guard;
    for (const ModuleDecisions &Module : Architectures) {
      StringMap<std::vector<const LaunchSite *>> Counted;
      for (const LaunchSite &Site : Module.GivenSites)
        Counted[Site.Kernel].push_back(&Site);
      for (const KernelDecision &Kernel : Module.Kernels) {
        const size_t Original = Entries.size();
        Entries.push_back({&Module, &Kernel, nullptr, std::nullopt});
        for (const VariantDecision &Variant : Kernel.Variants) {
          const auto It = Guards.find({Kernel.Name, Variant.Slot});
          Entries.push_back({&Module, &Kernel, &Variant,
                             It == Guards.end() ? std::nullopt : std::optional(It->second)});
        }
        for (const LaunchSite *Site : Counted.lookup(Kernel.Name))
          taken(MutableArrayRef(Entries).drop_front(Original), Site->Launches.front()).Launches +=
              Site->Count;
      }
    }
  }
  return Entries;
}

void printGains(const BuildReport &Report, raw_ostream &OS) {
  const std::vector<BuildEntry> Entries = entriesOf(Report);
  DenseSet<const KernelDecision *> HaveVariants;
  for (const BuildEntry &E : Entries)
    if (E.Variant && E.row())
      HaveVariants.insert(E.Kernel);
  MapVector<StringRef, std::vector<BuildEntry>> BySource;
  std::vector<BuildEntry> Reached;
  for (const BuildEntry &E : Entries) {
    if (!E.Variant && HaveVariants.contains(E.Kernel))
      continue;
    BySource[E.Module->Source].push_back(E);
    Reached.push_back(E);
  }
  for (const auto &[Source, Own] : BySource) {
    OS << printable(Source.str()) << '\n';
    printComparison(rowsOf(Own), OS);
    OS << '\n';
  }
  printSummary(rowsOf(Reached), OS << "In all, ");
}

} // namespace gridfold
