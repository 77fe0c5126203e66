#include "gridfold/Report/Report.h"

#include "gridfold/AMDGPU/Processor.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "gridfold/Support/JsonFile.h"

#include "llvm/Support/FormatVariadic.h"

#include <map>
#include <numeric>

using namespace llvm;

namespace gridfold {

namespace {

/// Highest first, and otherwise in the order given.
template <typename T> void sortDescending(std::vector<T> &Items, auto KeyOf) {
  std::vector<size_t> Order(Items.size());
  std::iota(Order.begin(), Order.end(), 0);
  sort(Order, [&](size_t A, size_t B) {
    return std::pair(KeyOf(Items[A]), B) > std::pair(KeyOf(Items[B]), A);
  });
  std::vector<T> Sorted;
  Sorted.reserve(Items.size());
  for (size_t Index : Order)
    Sorted.push_back(std::move(Items[Index]));
  Items = std::move(Sorted);
}

auto weightOf(const Note &N) { return std::pair(N.Level == Severity::Error, N.Cost); }

} // namespace

void Report::add(const ModuleNotes &Module, StringRef Input) {
  StringMap<size_t> Known;
  for (const auto &[Index, Row] : enumerate(Rows))
    if (Row.Input == Input &&
        StringRef(Row.Processor).split(':').first == StringRef(Module.Processor).split(':').first)
      Known[Row.Name] = Index;
  for (const auto &[Symbol, Notes] : Module.Functions) {
    const auto [It, IsNew] = Known.try_emplace(Symbol, Rows.size());
    if (IsNew)
      Rows.push_back({Symbol, Module.Processor, Input.str()});
    append_range(Rows[It->second].Notes, Notes);
  }
  const bool HasChains =
      any_of(Module.Functions, [](const FunctionNotes &F) { return !F.Notes.empty(); });
  if (HasChains && !Module.HasLines && !is_contained(Remarks, NoLinesRemark))
    Remarks.emplace_back(NoLinesRemark);
}

void Report::append(Report Other) {
  std::ranges::move(Other.Rows, std::back_inserter(Rows));
  for (std::string &Remark : Other.Remarks)
    if (!is_contained(Remarks, Remark))
      Remarks.push_back(std::move(Remark));
}

Error Report::keepOnly(const KernelFilter &Filter) {
  erase_if(Rows, [&](const ReportRow &Row) { return !Filter.allows(Row.Name); });
  return Rows.empty() && !Filter.allowsAll() ? makeError("no kernel matches --kernel")
                                             : Error::success();
}

void Report::sortByCost() {
  // A variant stays beside its original.
  std::map<std::tuple<std::string, std::string, std::string>, size_t> Numbers;
  std::vector<std::pair<bool, uint64_t>> Heaviest;
  std::vector<std::pair<size_t, ReportRow>> Grouped;
  for (ReportRow &Row : Rows) {
    sortDescending(Row.Notes, weightOf);
    const size_t Group =
        Numbers.try_emplace({Row.Input, Row.Processor, sourceName(Row.Name).str()}, Numbers.size())
            .first->second;
    Heaviest.resize(Numbers.size());
    if (!Row.Notes.empty())
      Heaviest[Group] = std::max(Heaviest[Group], weightOf(Row.Notes.front()));
    Grouped.emplace_back(Group, std::move(Row));
  }
  sortDescending(Grouped,
                 [&](const auto &Item) { return std::pair(Heaviest[Item.first], ~Item.first); });
  for (auto [Row, Item] : zip_equal(Rows, Grouped))
    Row = std::move(Item.second);
}

size_t Report::count(Severity Level) const {
  size_t Total = 0;
  for (const ReportRow &Row : Rows)
    Total += count_if(Row.Notes, [&](const Note &N) { return N.Level == Level; });
  return Total;
}

Report reportOf(const Comparison &Rows) {
  Report R{"compare"};
  for (const ComparedKernel &Row : Rows) {
    R.Rows.push_back({Row.latest().Name, Row.latest().Processor, "", Row.Before, Row.After,
                      verdictName(Row.Outcome).str()});
    if (!Row.Why.empty())
      R.Rows.back().Notes.push_back({"finding", R.Rows.back().Verdict, Severity::Warning, Row.Why});
  }
  return R;
}

template <> struct JsonFields<ReportRow> {
  static void visit(auto &V, auto Visit) {
    Visit("name", V.Name);
    Visit("processor", V.Processor);
    Visit("input", V.Input);
    Visit("before", V.Before);
    Visit("after", V.After);
    Visit("verdict", V.Verdict);
    Visit("notes", V.Notes);
    Visit("sites", V.Sites);
  }
};

json::Value toJSON(const ReportRow &Row) {
  json::Object Object = fieldsToJSON(Row);
  Object["demangled"] = json::fixUTF8(displayName(Row.Name));
  if (Row.After)
    Object["vgpr_budget"] =
        Processor::of(*Row.After).vgprBudget(saturate32(Row.After->MaxBlockSize));
  return Object;
}

bool fromJSON(const json::Value &J, ReportRow &Row, json::Path P) {
  return fieldsFromJSON(J, Row, P);
}

template <> struct JsonFields<Report> {
  static void visit(auto &V, auto Visit) {
    Visit("command", V.Title);
    Visit("kernels", V.Rows);
    Visit("remarks", V.Remarks);
  }
};

json::Value toJSON(const Report &R) {
  json::Object Object = fieldsToJSON(R);
  Object["summary"] = json::Object{{"kernels", R.Rows.size()},
                                   {"errors", R.count(Severity::Error)},
                                   {"warnings", R.count(Severity::Warning)}};
  return Object;
}

bool fromJSON(const json::Value &J, Report &R, json::Path P) { return fieldsFromJSON(J, R, P); }

Error publish(const OutputOptions &To, function_ref<Report()> Page,
              function_ref<json::Value()> Json, function_ref<void(raw_ostream &)> Text) {
  if (!To.Html.empty())
    if (Error E = writeFile(To.Html, [&](raw_ostream &OS) { printPage(Page(), OS); }))
      return E;
  if (To.Html == "-")
    return Error::success();
  return To.Json ? writeJson("-", Json()) : writeFile("-", Text);
}

} // namespace gridfold
