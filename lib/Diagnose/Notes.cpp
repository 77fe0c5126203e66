#include "gridfold/Diagnose/Notes.h"

using namespace llvm;

namespace gridfold {

static constexpr std::array<StringLiteral, 4> SeverityNames{"detail", "note", "warning", "error"};

StringRef severityName(Severity S) { return SeverityNames[static_cast<size_t>(S)]; }

json::Value toJSON(const Severity &V) { return severityName(V); }

bool fromJSON(const json::Value &J, Severity &V, json::Path P) {
  const auto *Name = find(SeverityNames, J.getAsString().value_or(""));
  if (Name == SeverityNames.end()) {
    P.report("expected a severity");
    return false;
  }
  V = static_cast<Severity>(Name - SeverityNames.begin());
  return true;
}

template <> inline constexpr bool IsNamedInJson<Severity> = true;

template <> struct JsonFields<Frame> {
  static void visit(auto &V, auto Visit) {
    Visit("function", V.Function);
    Visit("file", V.File);
    Visit("line", V.Line);
    Visit("column", V.Column);
    Visit("library", V.IsLibrary);
  }
};
GRIDFOLD_DEFINE_JSON(Frame)

template <> struct JsonFields<Note> {
  static void visit(auto &V, auto Visit) {
    Visit("topic", V.Topic);
    Visit("name", V.Name);
    Visit("severity", V.Level);
    Visit("text", V.Text);
    Visit("remedy", V.Remedy);
    Visit("chain", V.Chain);
    Visit("cost", V.Cost);
  }
};
GRIDFOLD_DEFINE_JSON(Note)

template <> struct JsonFields<FunctionNotes> {
  static void visit(auto &V, auto Visit) {
    Visit("symbol", V.Symbol);
    Visit("notes", V.Notes);
  }
};
GRIDFOLD_DEFINE_JSON(FunctionNotes)

template <> struct JsonFields<ModuleNotes> {
  static void visit(auto &V, auto Visit) {
    Visit("source", V.Source);
    Visit("processor", V.Processor);
    Visit("has_lines", V.HasLines);
    Visit("functions", V.Functions);
  }
};
GRIDFOLD_DEFINE_JSON(ModuleNotes)

} // namespace gridfold
