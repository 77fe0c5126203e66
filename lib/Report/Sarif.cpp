/// \file
/// A report in SARIF 2.1.0.
#include "gridfold/Report/Report.h"

#include "gridfold/Diagnose/Rules.h"
#include "gridfold/Launch/KernelNames.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace gridfold {

namespace {

constexpr StringLiteral RootId = "%SRCROOT%";

json::Object message(StringRef Text) { return json::Object{{"text", json::fixUTF8(Text)}}; }

std::string uriOf(StringRef Path) {
  std::string Uri = Path.starts_with("/") ? "file://" : "";
  for (char C : Path)
    Uri += isAlnum(C) || StringRef("/-._~").contains(C) ? std::string(1, C)
                                                        : "%" + toHex(StringRef(&C, 1));
  return Uri;
}

/// Code scanning finds a file only by its path from the top of the repository.
json::Object artifactAt(StringRef Path, StringRef Root) {
  if (Path.starts_with("/") && !Path.consume_front(Root))
    return json::Object{{"uri", uriOf(Path)}};
  return json::Object{{"uri", uriOf(sys::path::remove_leading_dotslash(Path))},
                      {"uriBaseId", RootId}};
}

json::Object locationOf(const Frame &Step, StringRef Input, StringRef Root) {
  json::Object Physical{
      {"artifactLocation", artifactAt(Step.File.empty() ? Input : Step.File, Root)}};
  if (Step.Line != 0)
    Physical["region"] =
        json::Object{{"startLine", Step.Line}, {"startColumn", std::max<uint64_t>(Step.Column, 1)}};
  return json::Object{
      {"physicalLocation", std::move(Physical)},
      {"logicalLocations",
       json::Array{json::Object{{"name", json::fixUTF8(Step.Function)}, {"kind", "function"}}}}};
}

json::Object resultOf(const ReportRow &Row, const Note &N, StringRef Root) {
  const std::string Name = functionName(Row.Name);
  json::Object Result{
      {"ruleId", N.Name},
      {"level", severityName(std::max(N.Level, Severity::Note))},
      {"message", message("'" + Name + "': " + N.Text + ". Help: " + N.Remedy + ".")},
      {"locations",
       json::Array{locationOf(N.Chain.empty() ? Frame{Name} : N.Chain.front(), Row.Input, Root)}},
      // It stays the same when lines move, so that an alert is not closed and opened again.
      {"partialFingerprints",
       json::Object{{"kernel/v1", utohexstr(xxh3_64bits(N.Name + " " + sourceName(Row.Name).str() +
                                                        " " + Row.Processor))}}},
      {"properties", json::Object{{"symbol", json::fixUTF8(Row.Name)},
                                  {"processor", json::fixUTF8(Row.Processor)}}}};
  if (N.Chain.size() < 2)
    return Result;
  json::Array Steps;
  for (const Frame &Step : N.Chain)
    Steps.push_back(json::Object{{"location", locationOf(Step, Row.Input, Root)}});
  Result["codeFlows"] = json::Array{
      json::Object{{"threadFlows", json::Array{json::Object{{"locations", std::move(Steps)}}}}}};
  return Result;
}

} // namespace

json::Value toSarif(const Report &R) {
  SmallString<128> Root;
  std::ignore = sys::fs::current_path(Root);
  if (!Root.ends_with("/"))
    Root += '/';
  json::Array Rules;
  for (const Rule *Each : rules::All)
    Rules.push_back(
        json::Object{{"id", Each->Name},
                     {"shortDescription", message(Each->Description)},
                     {"fullDescription", message(Each->Description)},
                     {"help", message(Each->Remedy)},
                     {"defaultConfiguration", json::Object{{"level", severityName(Each->Level)}}}});
  json::Array Results;
  for (const ReportRow &Row : R.Rows)
    for (const Note &N : Row.Notes)
      Results.push_back(resultOf(Row, N, Root));
  json::Object Driver{
      {"name", "gridfold"}, {"version", GRIDFOLD_VERSION}, {"rules", std::move(Rules)}};
  return json::Object{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                      {"version", "2.1.0"},
                      {"runs", json::Array{json::Object{
                                   {"tool", json::Object{{"driver", std::move(Driver)}}},
                                   {"originalUriBaseIds",
                                    json::Object{{RootId, json::Object{{"uri", uriOf(Root)}}}}},
                                   {"results", std::move(Results)}}}}};
}

} // namespace gridfold
