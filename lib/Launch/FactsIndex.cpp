#include "gridfold/Launch/Facts.h"

#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Spelling.h"

#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace gridfold {

static std::string withoutBlanks(std::string Name) {
  erase(Name, ' ');
  return Name;
}

FactsIndex::FactsIndex(const Facts &F, ArrayRef<std::string> Symbols) {
  for (const std::string &Symbol : Symbols)
    for (const std::string &Name : namesOf(Symbol))
      if (auto &Named = SymbolsByName[withoutBlanks(Name)]; Named.empty() || Named.back() != Symbol)
        Named.push_back(Symbol);
  for (const auto &[Name, Kernel] : F.Kernels) {
    const auto Found = SymbolsByName.find(withoutBlanks(Name));
    if (Found == SymbolsByName.end()) {
      Unknown.push_back(Name);
      continue;
    }
    for (const std::string &Symbol : Found->second)
      BySymbol[Symbol].push_back(&Kernel);
  }
}

ArrayRef<const KernelFacts *> FactsIndex::of(StringRef Symbol) const {
  const auto Found = BySymbol.find(Symbol);
  return Found == BySymbol.end() ? ArrayRef<const KernelFacts *>() : Found->second;
}

std::vector<std::string> FactsIndex::unknownNames(bool IsPartial) const {
  constexpr size_t MaxSuggestions = 50;
  // Where the file already describes a kernel, a similar name is probably another kernel's.
  std::vector<StringRef> Names;
  for (const auto &[Name, Symbols] : SymbolsByName)
    if (!Name.starts_with("::") && (!IsPartial || !BySymbol.contains(Symbols.front())))
      Names.push_back(Name);
  sort(Names);
  std::vector<std::string> Warnings;
  size_t Tried = 0;
  for (const std::string &Name : Unknown) {
    // A tool wrote a mangled name, so it is no slip.
    if (IsPartial && Name.starts_with("_Z"))
      continue;
    const unsigned MaxEdits = IsPartial ? std::min<size_t>(Name.size() / 4, 2) : 64;
    const auto Meant =
        ++Tried <= MaxSuggestions ? nearest(withoutBlanks(Name), Names, MaxEdits) : std::nullopt;
    if (Meant || !IsPartial)
      Warnings.push_back(printable("there is no kernel '" + Name + "'" + didYouMean(Meant)));
  }
  return Warnings;
}

} // namespace gridfold
