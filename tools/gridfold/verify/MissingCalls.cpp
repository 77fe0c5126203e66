#include "Build.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace llvm;

namespace gridfold {

static Error addHipSymbols(StringRef Path, bool Undefined, std::set<std::string> &Names) {
  auto File = object::ObjectFile::createObjectFile(Path);
  if (!File)
    return fileError(Path, File.takeError());
  const auto *Elf = dyn_cast<object::ELFObjectFileBase>(File->getBinary());
  if (!Elf)
    return fileError(Path, "not an ELF file");
  for (const object::SymbolRef Symbol : Elf->getDynamicSymbolIterators()) {
    const StringRef Name = expectedToOptional(Symbol.getName()).value_or("");
    const uint32_t Flags = expectedToOptional(Symbol.getFlags()).value_or(0);
    if (StringRef Rest = Name.ltrim('_');
        Rest.consume_front("hip") && !Rest.empty() && isUpper(Rest.front()) &&
        ((Flags & object::SymbolRef::SF_Undefined) != 0) == Undefined)
      Names.insert(Name.str());
  }
  return Error::success();
}

Error defineMissingCalls(StringRef Program, StringRef Runtime, StringRef Output) {
  std::set<std::string> Wanted;
  std::set<std::string> Provided;
  if (Error E = joinErrors(addHipSymbols(Program, /*Undefined=*/true, Wanted),
                           addHipSymbols(Runtime, /*Undefined=*/false, Provided)))
    return E;
  return writeFile(Output, [&](raw_ostream &OS) {
    OS << "void gridfoldUnknownCall(const char *);\n";
    for (const std::string &Name : Wanted)
      if (!Provided.contains(Name))
        OS << formatv("void {0}(void) {{ gridfoldUnknownCall(\"{0}\"); }\n", Name);
  });
}

} // namespace gridfold
