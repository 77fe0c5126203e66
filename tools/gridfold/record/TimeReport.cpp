/// \file
/// The results of `gridfold time` as text, as JSON and as a page.
#include "Time.h"

#include "gridfold/Launch/Widening.h"
#include "gridfold/Report/Table.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {
namespace {

struct Row {
  StringRef Symbol;
  const Timing *Times;
  /// Of the launches of its original and all of that one's variants.
  double Share;
  StringRef Verdict;
};

StringRef verdictOf(const Timing &T, unsigned Runs) {
  static constexpr std::array Names{"not timed", "within the noise", "faster", "slower"};
  return Names[T.outcome(Runs)];
}

std::vector<Row> rowsOf(const Timings &All) {
  StringMap<uint64_t> Launches;
  for (const auto &[Symbol, T] : All.Kernels)
    Launches[sourceName(Symbol)] += T.Launches;
  std::vector<Row> Rows;
  for (const auto &[Symbol, T] : All.Kernels) {
    const bool Differs = isVariantName(Symbol) || Symbol == recording::GraphName;
    if (T.Launches != 0)
      Rows.push_back(
          {Symbol, &T,
           static_cast<double>(T.Launches) / static_cast<double>(Launches[sourceName(Symbol)]),
           Differs ? verdictOf(T, All.Runs) : "no variant"});
  }
  return Rows;
}

std::string describe(const Sample &S) {
  if (S.Microseconds.empty())
    return "-";
  return formatv("{0:F1} ({1:F1} to {2:F1})", S.median(), S.least(), S.most());
}

std::string changeOf(const Timing &T) {
  if (T.Before.Microseconds.empty() || T.After.Microseconds.empty() || T.Before.median() == 0)
    return "-";
  const double Change = T.After.median() / T.Before.median() - 1;
  return formatv("{0}{1:P1}", Change < 0 ? "" : "+", Change);
}

json::Object jsonOf(const Timing &T, StringRef Verdict) {
  auto Side = [](const Sample &S) -> json::Value {
    if (S.Microseconds.empty())
      return nullptr;
    return json::Object{{"median_us", S.median()}, {"min_us", S.least()}, {"max_us", S.most()}};
  };
  return json::Object{{"before", Side(T.Before)}, {"after", Side(T.After)}, {"verdict", Verdict}};
}

std::vector<std::string> remarksOn(const Timings &All, ArrayRef<Row> Rows) {
  std::vector<std::string> Remarks{
      formatv("Times are in microseconds: the median of {0} runs, and the fastest and the slowest.",
              All.Runs),
      formatv("All launches of a run: {0} without variants, {1} with them, {2}: {3}.",
              describe(All.Total.Before), describe(All.Total.After), changeOf(All.Total),
              verdictOf(All.Total, All.Runs))};
  if (none_of(Rows, [](const Row &R) { return isVariantName(R.Symbol); }))
    Remarks.emplace_back("No launch took a variant. Was the program built with `gridfold cc`?");
  if (All.Kernels.contains(recording::GraphName))
    Remarks.push_back(
        formatv("A launch inside a graph has no time of its own; {0} is that of whole graphs.",
                recording::GraphName));
  return Remarks;
}

} // namespace

Error publishTimings(const Timings &All, const OutputOptions &To) {
  const std::vector<Row> Rows = rowsOf(All);
  const std::vector<std::string> Remarks = remarksOn(All, Rows);
  auto Page = [&] {
    Report Result{"time", {}, Remarks};
    for (const Row &R : Rows) {
      Result.Rows.push_back({R.Symbol.str(), "", "", {}, {}, R.Verdict.str()});
      Result.Rows.back().Notes.push_back(
          {"variant", "time", R.Verdict == "slower" ? Severity::Warning : Severity::Note,
           formatv("{0:P0} of the launches; each takes {1} without variants and {2} with them",
                   R.Share, describe(R.Times->Before), describe(R.Times->After))});
    }
    return Result;
  };
  auto Json = [&] {
    json::Array Kernels;
    for (const Row &R : Rows) {
      json::Object Object = jsonOf(*R.Times, R.Verdict);
      Object["name"] = json::fixUTF8(R.Symbol);
      Object["demangled"] = json::fixUTF8(displayName(R.Symbol));
      Object["launches"] = divideNearest(R.Times->Launches, All.Runs);
      Object["share"] = R.Share;
      if (isVariantName(R.Symbol))
        Object["variant_of"] = json::fixUTF8(R.Symbol.split(VariantMarker).first);
      Kernels.push_back(std::move(Object));
    }
    return json::Value(json::Object{{"runs", All.Runs},
                                    {"kernels", std::move(Kernels)},
                                    {"total", jsonOf(All.Total, verdictOf(All.Total, All.Runs))}});
  };
  return publish(To, Page, Json, [&](raw_ostream &OS) {
    const StringMap<std::string> Names =
        shortNames(map_to_vector(Rows, [](const Row &R) { return R.Symbol; }));
    std::vector<SmallVector<std::string>> Table{
        {"kernel", "launches", "share", "without variants", "with variants", "change", "verdict"}};
    for (const Row &R : Rows)
      Table.push_back({Names.lookup(sourceName(R.Symbol)) +
                           (isVariantName(R.Symbol)
                                ? (isWideName(R.Symbol) ? " [wide variant " : " [variant ") +
                                      printable(R.Symbol.rsplit('.').second.str()) + "]"
                                : ""),
                       std::to_string(divideNearest(R.Times->Launches, All.Runs)),
                       formatv("{0:P0}", R.Share), describe(R.Times->Before),
                       describe(R.Times->After), changeOf(*R.Times), R.Verdict.str()});
    printTable(Table, OS);
    for (const std::string &Remark : Remarks)
      OS << Remark << '\n';
  });
}

} // namespace gridfold
