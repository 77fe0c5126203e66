#include "Link.h"

#include "gridfold/Emulator/Verification.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace llvm;

namespace gridfold {

namespace {

struct HipSymbols {
  std::set<std::string> Wanted;
  std::set<std::string> Provided;

  Error add(StringRef Path) {
    auto File = object::ObjectFile::createObjectFile(Path);
    if (!File)
      return fileError(Path, File.takeError());
    const auto *Elf = dyn_cast<object::ELFObjectFileBase>(File->getBinary());
    if (!Elf)
      return fileError(Path, "not an ELF file");
    for (const object::SymbolRef Symbol :
         Elf->isRelocatableObject() ? Elf->symbols() : Elf->getDynamicSymbolIterators()) {
      const StringRef Name = expectedToOptional(Symbol.getName()).value_or("");
      const uint32_t Flags = expectedToOptional(Symbol.getFlags()).value_or(0);
      if (Name.ltrim('_').starts_with("hip") &&
          all_of(Name, [](char C) { return isAlnum(C) || C == '_'; }))
        ((Flags & object::SymbolRef::SF_Undefined) != 0 ? Wanted : Provided).insert(Name.str());
    }
    return Error::success();
  }
};

/// A function that the runtime lacks must not stop a program that never calls it. With -fgpu-rdc,
/// each object also expects the link to provide the one device binary under a name of its own.
void defineMissing(const HipSymbols &Symbols, raw_ostream &OS) {
  OS << "void gridfoldUnknownCall(const char *);\n"
     << "const char gridfoldBinary[] = \"" << UnitMarker << "0\";\n"
     << "void *gridfoldHandle = 0;\n";
  for (const std::string &Name : Symbols.Wanted) {
    if (Symbols.Provided.contains(Name))
      continue;
    const StringRef Rest = StringRef(Name).ltrim('_').drop_front(StringRef("hip").size());
    if (Rest.starts_with("_fatbin"))
      OS << "extern const char " << Name << " __attribute__((alias(\"gridfoldBinary\")));\n";
    else if (Rest.starts_with("_gpubin_handle"))
      OS << "extern void *" << Name << " __attribute__((alias(\"gridfoldHandle\")));\n";
    else if (!Rest.empty() && isUpper(Rest.front()))
      OS << formatv("__attribute__((weak)) void {0}(void) {{ gridfoldUnknownCall(\"{0}\"); }\n",
                    Name);
  }
}

} // namespace

Error linkForCpu(CommandLine Job, ArrayRef<std::string> Objects, const std::string &Runtime,
                 const std::string &Clang, Workspace &Space) {
  HipSymbols Symbols;
  for (const std::string &File : concat<const std::string>(Objects, ArrayRef(Runtime)))
    if (Error E = Symbols.add(File))
      return E;
  const std::string Missing = Space.path("missing");
  if (Error E = writeFile(Missing + ".c", [&](raw_ostream &OS) { defineMissing(Symbols, OS); }))
    return E;

  replaceValue(Job, "-o", Space.path("program"));
  erase_if(Job, [](StringRef Word) { return Word.contains("amdhip64"); });
  // The objects must come before the start-up code's last file.
  Job.insert(find(Job, Objects.front()),
             {Missing + ".o", "-rpath", sys::path::parent_path(Runtime).str()});
  Job.push_back(Runtime);
  if (Space.run({{Clang, "-fPIC", "-c", Missing + ".c", "-o", Missing + ".o"}}) != 0 ||
      Space.run({std::move(Job)}) != 0)
    return makeError("linking failed");
  return Error::success();
}

} // namespace gridfold
