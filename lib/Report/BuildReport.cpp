#include "gridfold/Report/BuildReport.h"

#include "BuildEntries.h"

#include "gridfold/AMDGPU/CodeObject.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Report/Comparison.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {
namespace {

/// The first variant whose guard holds all of \p L, or else the original.
BuildEntry &taken(MutableArrayRef<BuildEntry> OfKernel, const Launch &L) {
  auto *Found = find_if(OfKernel, [&](const BuildEntry &E) {
    // A recording cuts structures up in its own way, so fields are taken to pass.
    Launch Recordable = E.Guard.value_or(Launch());
    erase_if(Recordable.Arguments, [](const ArgumentFact &A) { return A.Field.has_value(); });
    return E.Guard && !E.Variant->IsWide && Recordable.meet(L) == L;
  });
  return Found == OfKernel.end() ? OfKernel.front() : *Found;
}

Comparison rowsOf(ArrayRef<BuildEntry> Entries) {
  Comparison Rows;
  for (const BuildEntry &E : Entries)
    if (std::optional<ComparedKernel> Row = E.row())
      Rows.push_back(std::move(*Row));
  return Rows;
}

/// \p Entries start with a kernel. Empty if it has a variant.
std::string whyNoVariants(ArrayRef<BuildEntry> Entries) {
  const auto Variants =
      Entries.drop_front().take_while([](const BuildEntry &E) { return E.Variant; });
  if (Variants.empty())
    return Entries.front().Kernel->WhyNoVariants.text();
  SmallVector<std::string> Reasons;
  for (const BuildEntry &E : Variants) {
    if (E.row() || E.isDeferred())
      return "";
    if (!is_contained(Reasons, E.Variant->whyUnused().text()))
      Reasons.push_back(E.Variant->whyUnused().text());
  }
  return "every variant was declined: " + join(Reasons, "; ");
}

json::Array placesOf(ArrayRef<LaunchSite> Sites) {
  json::Array Places;
  for (const LaunchSite &Site : Sites)
    if (json::Value Place = json::Object{{"file", json::fixUTF8(Site.File)}, {"line", Site.Line}};
        !is_contained(Places, Place))
      Places.push_back(std::move(Place));
  return Places;
}

} // namespace

std::optional<ComparedKernel> BuildEntry::row() const {
  if (Variant ? !Guard || !Variant->After : !Kernel->After)
    return std::nullopt;
  ComparedKernel Row = Variant ? compareKernel(Variant->Before, Variant->After)
                               : compareKernel(Kernel->Before, Kernel->After);
  // The verdict is for a typical launch, but every command shows occupancy at the largest block.
  const uint64_t Largest = Row.latest().MaxBlockSize;
  for (std::optional<KernelFigures> *Side : {&Row.Before, &Row.After})
    if (*Side)
      *Side = atBlockSize(**Side, Largest);
  return Row;
}

std::string BuildEntry::describeVariant() const {
  return (Variant->IsWide ? "wide variant for " : "variant for ") +
         Guard.value_or(Variant->Guard).describe();
}

std::string BuildEntry::describeWidening() const {
  const Widening &Wide = Variant->Wide;
  return formatv(
      "each thread does the work of {0}, in blocks of {1} that stand for {2}, if they fill the GPU",
      Wide.Factor, Wide.Threads, Wide.Blocks == 1 ? "one" : utostr(Wide.Blocks));
}

std::string BuildEntry::describeSites() const {
  SmallVector<std::string> Places;
  for (const LaunchSite &Site : ReachedFrom)
    Places.push_back(printable(Site.File) + (Site.Line == 0 ? "" : ":" + utostr(Site.Line)));
  Places.erase(llvm::unique(Places), Places.end());
  constexpr size_t Most = 8;
  return join(ArrayRef(Places).take_front(Most), ", ") +
         (Places.size() > Most ? " and " + utostr(Places.size() - Most) + " more" : "");
}

json::Value toJSON(const BuildReport &Report) {
  const std::vector<BuildEntry> Entries = entriesOf(Report);
  json::Array Kernels;
  json::Array Declined;
  json::Array Deferred;
  for (const BuildEntry &E : Entries) {
    if (const std::optional<ComparedKernel> Row = E.row()) {
      json::Object Object = toJSON(*Row);
      Object["source"] = json::fixUTF8(E.Module->Source);
      if (E.Launches != 0)
        Object["recorded_launches"] = E.Launches;
      Object["figures"] = E.Kernel->IsFromOutput ? "output" : "predicted";
      if (E.Variant) {
        Object["guard"] = E.Guard;
        Object["host_values"] = E.Variant->Passed.List.size();
        Object["host_conditions"] = E.Variant->Passed.Conditions.size();
        Object["reached_from"] = placesOf(E.ReachedFrom);
      }
      if (E.Variant && E.Variant->IsWide)
        Object["wide"] = json::Object{{"factor", E.Variant->Wide.Factor},
                                      {"blocks", E.Variant->Wide.Blocks},
                                      {"threads", E.Variant->Wide.Threads}};
      if (!E.WhyNotWide.empty())
        Object["why_not_wide"] = E.WhyNotWide.text();
      if (!E.Variant)
        Object["trial_instructions"] = E.Kernel->Tried;
      if (!E.Variant && !E.Kernel->WhyLeftAlone.empty())
        Object["why_left_alone"] = E.Kernel->WhyLeftAlone.text();
      if (std::string Why =
              E.Variant ? "" : whyNoVariants(ArrayRef(Entries).drop_front(&E - Entries.data()));
          !Why.empty())
        Object["why_no_variants"] = std::move(Why);
      Kernels.push_back(std::move(Object));
    }
    if (E.isDeferred()) {
      Deferred.push_back(json::Object{{"kernel", E.Kernel->Name},
                                      {"processor", E.Module->Processor},
                                      {"guard", E.Guard},
                                      {"reached_from", placesOf(E.ReachedFrom)}});
    } else if (E.Variant && !E.row()) {
      Declined.push_back(json::Object{{"kernel", E.Kernel->Name},
                                      {"processor", E.Module->Processor},
                                      {"guard", E.Variant->Guard},
                                      {"why", E.Variant->whyUnused().text()}});
    }
  }
  json::Object Result{{"kernels", std::move(Kernels)},   {"declined", std::move(Declined)},
                      {"deferred", std::move(Deferred)}, {"sites", Report.Sites},
                      {"unread_sites", Report.Unread},   {"summary", summaryJSON(rowsOf(Entries))}};
  if (!Report.WhyPlain.empty())
    Result["why_plain"] = Report.WhyPlain;
  json::Value Whole = std::move(Result);
  Summary Sum;
  Sum.add(Whole);
  (*Whole.getAsObject())["overview"] = Sum.toJSON();
  return Whole;
}

Summary summaryOf(const BuildReport &Report) {
  Summary Sum;
  Sum.add(toJSON(Report));
  return Sum;
}

void printDecisions(const BuildReport &Report, StringRef Prefix, raw_ostream &OS) {
  for (const BuildEntry &E : entriesOf(Report)) {
    auto Say = [&](const Twine &Text) {
      OS << Prefix << functionName(E.Kernel->Name) << " on " << E.Module->Processor << ": " << Text
         << '\n';
    };
    if (E.isDeferred())
      Say("the link decides on a " + E.describeVariant());
    else if (E.Variant && E.row())
      Say(E.describeVariant());
    else if (E.Variant)
      Say((E.Variant->IsWide ? "wide variant declined: " : "variant declined: ") +
          E.Variant->whyUnused().text());
    if (E.Variant && E.Variant->IsWide && E.row())
      Say("  " + E.describeWidening());
    if (E.Variant && E.Guard && E.row() && !E.Variant->Passed.List.empty())
      Say("  values from the host: " + Twine(E.Variant->Passed.List.size()));
    if (E.Variant && E.Guard && E.row() && !E.Variant->Passed.Conditions.empty())
      Say((E.Variant->IsWide ? "  alignments and offsets that the host checks: "
                             : "  offsets that the host checks: ") +
          Twine(E.Variant->Passed.Conditions.size()));
    if (!E.ReachedFrom.empty() && (E.row() || E.isDeferred()))
      Say("  reached from " + E.describeSites());
    if (!E.Variant && !E.Kernel->WhyLeftAlone.empty())
      Say("the original is left alone: " + E.Kernel->WhyLeftAlone.text());
    if (!E.Variant && !E.Kernel->WhyNoVariants.empty())
      Say("no variants: " + E.Kernel->WhyNoVariants.text());
  }
}

void printBuildReport(const BuildReport &Report, raw_ostream &OS) {
  if (!Report.WhyPlain.empty()) {
    OS << "Compiled plainly: " << Report.WhyPlain << '\n';
    return;
  }
  const std::vector<BuildEntry> Entries = entriesOf(Report);
  printOpening(summaryOf(Report).lines(), OS);
  printComparison(rowsOf(Entries), OS);
  if (any_of(Entries, [](const BuildEntry &E) { return E.row() && !E.Kernel->IsFromOutput; }))
    OS << "Some of these figures are predicted by trials, and were not read from the output.\n";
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
    std::map<std::pair<std::string, uint64_t>, Route> Routes;
    for (const Route &R : agreeOnRoutes(Architectures))
      Routes.insert({{R.Kernel, R.Slot}, R});
    for (const ModuleDecisions &Module : Architectures) {
      StringMap<std::vector<const LaunchSite *>> Counted;
      for (const LaunchSite &Site : Module.GivenSites)
        Counted[Site.Kernel].push_back(&Site);
      for (const KernelDecision &Kernel : Module.Kernels) {
        const size_t Original = Entries.size();
        Entries.push_back({&Module, &Kernel, nullptr, std::nullopt});
        Entries.back().WhyNotWide = Kernel.WhyNotWide;
        bool IsWide = false;
        for (const VariantDecision &Variant : Kernel.Variants) {
          const auto It = Routes.find({Kernel.Name, Variant.Slot});
          IsWide |= It != Routes.end() && Variant.Wide.Factor != 0;
          if (Variant.IsWide)
            Entries[Original].WhyNotWide = IsWide ? Refusal() : Variant.whyUnused();
          if (It != Routes.end() || Variant.isMissed())
            Entries.push_back({&Module, &Kernel, &Variant, std::nullopt});
          if (It == Routes.end())
            continue;
          Entries.back().Guard = It->second.Guard;
          Entries.back().ReachedFrom = It->second.ReachedFrom;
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
  if (Entries.empty()) {
    OS << "There is nothing to survey: no kernel was found.\n";
    return;
  }
  printOpening(summaryOf(Report).lines(), OS);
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
