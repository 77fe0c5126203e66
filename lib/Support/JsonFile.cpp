#include "gridfold/Support/JsonFile.h"

#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {

static bool nestsTooDeeply(StringRef Text) {
  unsigned Depth = 0;
  bool InString = false;
  for (size_t I = 0; I < Text.size() && Depth <= MaxJsonNesting; ++I) {
    const char C = Text[I];
    if (C == '"')
      InString = !InString;
    else if (InString)
      I += C == '\\' ? 1 : 0;
    else if (C == '[' || C == '{')
      ++Depth;
    else if ((C == ']' || C == '}') && Depth != 0)
      --Depth;
  }
  return Depth > MaxJsonNesting;
}

bool looksLikeJson(StringRef Bytes) {
  return Bytes.ltrim(StringLiteral::withInnerNUL(" \t\r\n\0\xEF\xBB\xBF\xFE\xFF")).starts_with("{");
}

Expected<json::Value> parseJsonFile(std::unique_ptr<MemoryBuffer> File) {
  const std::string Name = File->getBufferIdentifier().str();
  auto Text = normalizeText(std::move(File));
  if (!Text)
    return Text.takeError();
  if ((*Text)->getBuffer().trim().empty())
    return fileError(Name, "the file is empty");
  if (nestsTooDeeply((*Text)->getBuffer()))
    return fileError(Name, "brackets nest more than " + Twine(MaxJsonNesting) + " deep");
  auto Value = json::parse((*Text)->getBuffer());
  if (!Value)
    return fileError(Name, "invalid JSON: " + toString(Value.takeError()));
  return Value;
}

Error writeJson(StringRef Path, const json::Value &Value) {
  return writeFile(Path, [&](raw_ostream &OS) { OS << formatv("{0:2}\n", Value); });
}

} // namespace gridfold
