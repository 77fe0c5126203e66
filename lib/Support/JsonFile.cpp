#include "gridfold/Support/JsonFile.h"

#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {

bool looksLikeJson(StringRef Bytes) {
  return Bytes.ltrim(StringLiteral::withInnerNUL(" \t\r\n\0\xEF\xBB\xBF\xFE\xFF")).starts_with("{");
}

Expected<JsonText> checkJsonFile(std::unique_ptr<MemoryBuffer> &File) {
  const std::string Name = File->getBufferIdentifier().str();
  if (Error E = normalizeText(std::move(File)).moveInto(File))
    return E;
  if (File->getBuffer().trim().empty())
    return fileError(Name, "the file is empty");
  auto Root = JsonText::check(File->getBuffer());
  return Root ? std::move(Root) : fileError(Name, Root.takeError());
}

Expected<json::Value> parseJsonFile(std::unique_ptr<MemoryBuffer> File) {
  auto Root = checkJsonFile(File);
  return Root ? json::parse(Root->text()) : Root.takeError();
}

Error writeJson(StringRef Path, const json::Value &Value) {
  return writeFile(Path, [&](raw_ostream &OS) { OS << formatv("{0:2}\n", Value); });
}

} // namespace gridfold
