/// \file
/// A comparison as text and as JSON.

#include "gridfold/AMDGPU/Processor.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Launch/Widening.h"
#include "gridfold/Report/Comparison.h"
#include "gridfold/Report/Table.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace llvm;

namespace gridfold {
namespace {

struct Column {
  StringLiteral Title;
  uint64_t (*Get)(const KernelFigures &);
};
constexpr auto Columns = std::to_array<Column>({
    {"instrs", [](const KernelFigures &K) { return K.Instructions; }},
    {"VGPRs", [](const KernelFigures &K) { return K.Vgprs; }},
    {"SGPRs", [](const KernelFigures &K) { return K.Sgprs; }},
    {"spills", [](const KernelFigures &K) { return K.spills(); }},
    {"scratch", [](const KernelFigures &K) { return K.ScratchBytes; }},
    {"LDS", [](const KernelFigures &K) { return K.LdsBytes; }},
    {"occupancy", [](const KernelFigures &K) { return K.Occupancy; }},
    {"arg bytes", [](const KernelFigures &K) { return K.ArgumentBytes; }},
});

auto allVerdicts() {
  return enum_seq_inclusive(Verdict::Same, Verdict::Removed, force_iteration_on_noniterable_enum);
}

size_t countOf(const Comparison &Rows, Verdict V) {
  return count_if(Rows, [&](const ComparedKernel &Row) { return Row.Outcome == V; });
}

/// The geometric mean of after over before.
double instructionRatio(const Comparison &Rows) {
  double LogSum = 0;
  unsigned Count = 0;
  for (const ComparedKernel &Row : Rows) {
    if (!Row.Before || !Row.After || Row.Before->Instructions == 0 || Row.After->Instructions == 0)
      continue;
    LogSum += std::log(static_cast<double>(Row.After->Instructions) /
                       static_cast<double>(Row.Before->Instructions));
    ++Count;
  }
  return Count == 0 ? 1 : std::exp(LogSum / Count);
}

std::string cell(const ComparedKernel &Row, const Column &C) {
  std::string Latest = utostr(C.Get(Row.latest()));
  if (!Row.Before || C.Get(*Row.Before) == C.Get(Row.latest()))
    return Latest;
  return utostr(C.Get(*Row.Before)) + " > " + Latest;
}

std::string labelOf(const KernelFigures &K, std::string Text) {
  if (isVariantName(K.Name))
    Text += K.RequiredShape.empty()
                ? std::string(" [variant]")
                : formatv(" [{0}{1:$[x]}]", isWideName(K.Name) ? "wide " : "",
                          make_range(K.RequiredShape.begin(), K.RequiredShape.end()))
                      .str();
  return Text;
}

std::string notes(const ComparedKernel &Row) {
  SmallVector<std::string> Notes{verdictName(Row.Outcome).str()};
  if (!Row.Why.empty())
    Notes.back() += " (" + Row.Why + ")";
  if (Row.After && Row.After->Occupancy == 0)
    Notes.push_back(formatv("cannot launch {0} threads", Row.After->BlockSize));
  if (Row.Before)
    for (const std::string &Service : Row.Before->Services)
      if (!is_contained(Row.latest().Services, Service))
        Notes.push_back("-" + Service);
  for (const std::string &Service : Row.latest().Services)
    Notes.push_back((Row.Before && !is_contained(Row.Before->Services, Service) ? "+" : "") +
                    Service);
  const StringRef Limit = Processor::of(Row.latest()).occupancyLimit(ResourceUse::of(Row.latest()));
  return join(Notes, ", ") + (Limit == "hardware" ? "" : "; occupancy limited by " + Limit.str());
}

} // namespace

json::Object toJSON(const ComparedKernel &Row) {
  const KernelFigures &K = Row.latest();
  json::Object Object{{"name", K.Name},           {"demangled", displayName(K.Name)},
                      {"processor", K.Processor}, {"verdict", verdictName(Row.Outcome)},
                      {"before", Row.Before},     {"after", Row.After}};
  if (!Row.Why.empty())
    Object["why"] = Row.Why;
  if (isVariantName(K.Name))
    Object["variant_of"] = StringRef(K.Name).split(VariantMarker).first.str();
  return Object;
}

json::Object summaryJSON(const Comparison &Rows) {
  json::Object Summary{{"kernels", Rows.size()}, {"instruction_ratio", instructionRatio(Rows)}};
  for (Verdict V : allVerdicts())
    Summary[verdictName(V)] = countOf(Rows, V);
  return Summary;
}

json::Object comparisonJSON(const Comparison &Rows) {
  json::Array Kernels;
  for (const ComparedKernel &Row : Rows)
    Kernels.push_back(toJSON(Row));
  return json::Object{{"kernels", std::move(Kernels)}, {"summary", summaryJSON(Rows)}};
}

void printComparison(const Comparison &Rows, raw_ostream &OS) {
  const bool ShowProcessor =
      !all_equal(map_range(Rows, [](const ComparedKernel &Row) { return Row.latest().Processor; }));
  const StringMap<std::string> Names = shortNames(
      map_to_vector(Rows, [](const ComparedKernel &Row) { return StringRef(Row.latest().Name); }));
  std::vector<SmallVector<std::string>> Table{{"kernel"}};
  for (const Column &C : Columns)
    Table.back().push_back(C.Title.str());
  Table.back().push_back("verdict, services");
  for (const ComparedKernel &Row : Rows) {
    Table.push_back({(ShowProcessor ? displayName(Row.latest().Processor) + " " : "") +
                     labelOf(Row.latest(), Names.lookup(sourceName(Row.latest().Name)))});
    for (const Column &C : Columns)
      Table.back().push_back(cell(Row, C));
    Table.back().push_back(notes(Row));
  }

  printTable(Table, OS);
  printSummary(Rows, OS);
}

void printSummary(const Comparison &Rows, raw_ostream &OS) {
  StringSet<> Kernels, Variants, Processors;
  for (const ComparedKernel &Row : Rows) {
    Kernels.insert(sourceName(Row.latest().Name));
    if (isVariantName(Row.latest().Name))
      Variants.insert(withoutUnitTag(Row.latest().Name));
    Processors.insert(Row.latest().Processor);
  }
  OS << counted(Kernels.size(), "kernel");
  if (!Variants.empty())
    OS << " and " << counted(Variants.size(), "variant");
  if (Processors.size() > 1)
    OS << " on " << counted(Processors.size(), "GPU");
  StringRef Separator = ": ";
  for (Verdict V : allVerdicts())
    if (const size_t Count = countOf(Rows, V))
      OS << std::exchange(Separator, ", ") << Count << ' ' << verdictName(V);
  OS << formatv(". Static instructions x{0:F3} (geometric mean).\n", instructionRatio(Rows));
}

} // namespace gridfold
