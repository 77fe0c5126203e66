/// \file
/// A report as text.
#include "gridfold/Report/Report.h"

#include "gridfold/AMDGPU/Processor.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Report/Table.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

namespace gridfold {

namespace {

std::string placeOf(const Frame &Step) {
  if (Step.File.empty() || Step.Line == 0)
    return printable(Step.File);
  return formatv("{0}:{1}{2}", printable(Step.File), Step.Line,
                 Step.Column == 0 ? "" : ":" + utostr(Step.Column));
}

std::string titleOf(const ReportRow &Row) {
  const size_t Suffix = Row.Name.find(VariantMarker);
  return functionName(Row.Name) +
         (Suffix == std::string::npos
              ? ""
              : " [variant " + printable(StringRef(Row.Name).rsplit('.').second.str()) + "]");
}

/// A long list goes on below, after a comma.
void printWrapped(StringRef Text, raw_ostream &OS, size_t Width = 180) {
  while (Text.size() > Width) {
    const StringRef Line = Text.take_front(Width);
    const size_t End = Line.rfind(", ") + 1;
    if (End == 0)
      break;
    OS << Text.take_front(End) << "\n     ";
    Text = Text.substr(End);
  }
  OS << Text << '\n';
}

void printBody(const Note &N, bool ShowsAll, raw_ostream &OS) {
  ArrayRef<Frame> Chain = N.Chain;
  while (!ShowsAll && Chain.size() > 1 && Chain.end()[-2].IsLibrary)
    Chain = Chain.drop_back();
  if (Chain.size() > 1 ||
      ((N.Topic == "need" || N.Topic == "atomic") && !Chain.empty() && Chain.front().Line != 0)) {
    size_t Width = 0;
    for (const Frame &Step : Chain)
      Width = std::max(Width, std::min<size_t>(Step.Function.size(), 40));
    for (const auto &[Index, Step] : enumerate(Chain)) {
      const std::string Place = placeOf(Step);
      OS << (Index == 0 ? "       " : "    -> ")
         << left_justify(printable(Step.Function), Place.empty() ? 0 : Width)
         << (Place.empty() ? "" : "  ") << Place << '\n';
    }
  }
  if (!N.Remedy.empty())
    OS << "    help: " << printable(N.Remedy) << '\n';
}

raw_ostream &printSeverity(Severity Level, raw_ostream &OS) {
  const HighlightColor Colour = Level == Severity::Error     ? HighlightColor::Error
                                : Level == Severity::Warning ? HighlightColor::Warning
                                                             : HighlightColor::Remark;
  WithColor(OS, Colour) << severityName(Level) << ": ";
  return OS;
}

void printDetailsInBrief(const ReportRow &Row, raw_ostream &OS) {
  MapVector<StringRef, SmallSetVector<StringRef, 8>> ByTopic;
  for (const Note &N : Row.Notes)
    if (N.Level == Severity::Detail)
      ByTopic[N.Topic].insert(N.Topic == "fact" ? StringRef(N.Text).rsplit(": ").first : N.Name);
  for (auto [Topic, Label] : {std::pair{"need", "also needs"},
                              {"freed", "freed by gridfold"},
                              {"scratch", "in HIP's own code"},
                              {"fact", "known"},
                              {"unknown", "unknown"}})
    if (ByTopic.contains(Topic))
      printWrapped(Label + (": " + printable(join(ByTopic[Topic], ", "))), OS << "  ");
}

} // namespace

void printOpening(ArrayRef<std::string> Lines, raw_ostream &OS) {
  if (!Lines.empty())
    OS << join(Lines, "\n") << "\n\n";
}

void printExplanation(const Report &R, bool ShowsAll, raw_ostream &OS) {
  printOpening(R.Opening, OS);
  const bool NamesInputs = !all_equal(map_range(R.Rows, std::mem_fn(&ReportRow::Input)));
  for (const ReportRow &Row : R.Rows) {
    WithColor(OS, raw_ostream::SAVEDCOLOR, /*Bold=*/true) << titleOf(Row);
    OS << (NamesInputs ? " in " + printable(Row.Input) : "")
       << (Row.Processor.empty() ? "" : " on " + printable(Row.Processor));
    if (const std::optional<KernelFigures> &K = Row.After)
      OS << formatv(": {0} instructions, {1} VGPRs, {2} spills, occupancy {3} (blocks of {4}, "
                    "limited by {5})",
                    K->Instructions, K->Vgprs, K->spills(), K->Occupancy, K->BlockSize,
                    Processor::of(*K).occupancyLimit(ResourceUse::of(*K)));
    OS << '\n';
    for (const Note &N : Row.Notes) {
      if (N.Level == Severity::Detail && !ShowsAll)
        continue;
      OS << "  ";
      if (N.Level > Severity::Note)
        printSeverity(N.Level, OS);
      // A guard is a list. A sentence is better left whole.
      printWrapped(printable(N.Name + ": " + N.Text), OS, N.Topic == "variant" ? 180 : 320);
      printBody(N, ShowsAll, OS);
    }
    if (!ShowsAll)
      printDetailsInBrief(Row, OS);
    for (const LaunchSite &Site : ShowsAll ? ArrayRef(Row.Sites) : ArrayRef<LaunchSite>())
      for (const Launch &L : Site.Launches)
        OS << formatv("  launched at {0}:{1}: {2}\n", printable(Site.File), Site.Line,
                      L.describe());
    OS << '\n';
  }
  for (const std::string &Remark : R.Remarks)
    OS << printable(Remark) << '\n';
  if (R.Rows.empty())
    OS << "There are no kernels.\n";
  else if (!ShowsAll)
    OS << "`gridfold explain` with --all or --kernel NAME gives every chain.\n";
}

void printFindings(const Report &R, raw_ostream &OS) {
  for (const ReportRow &Row : R.Rows) {
    for (const Note &N : Row.Notes) {
      const bool HasPlace = !N.Chain.empty() && !N.Chain.front().File.empty();
      OS << (HasPlace ? placeOf(N.Chain.front()) : printable(Row.Input)) << ": ";
      printSeverity(N.Level, OS) << formatv(
          "'{0}'{1}: {2} [{3}]\n", titleOf(Row),
          Row.Processor.empty() ? "" : " on " + printable(Row.Processor), printable(N.Text),
          N.Name);
      printBody(N, /*ShowsAll=*/false, OS);
    }
  }
  for (const std::string &Remark : R.Remarks)
    OS << printable(Remark) << '\n';
  OS << formatv("{0} checked: {1}, {2}.\n", counted(R.Rows.size(), "function"),
                counted(R.count(Severity::Error), "error"),
                counted(R.count(Severity::Warning), "warning"));
}

} // namespace gridfold
