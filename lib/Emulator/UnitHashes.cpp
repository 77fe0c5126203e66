#include "gridfold/Emulator/UnitHashes.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace gridfold {

void UnitHashes::add(StringRef Symbol) {
  for (const StringRef Marker : {".intern.", ".static."})
    if (const std::string Hash = "." + Symbol.split(Marker).second.split('.').first.str();
        Hash != "." && !is_contained(Hashes, Hash))
      Hashes.push_back(Hash);
}

std::string UnitHashes::nameIn(const UnitHashes &Other, std::string Symbol) const {
  for (const auto &[Own, Theirs] : zip(Hashes, Other.Hashes))
    if (const size_t At = Symbol.find(Own); At != std::string::npos)
      return Symbol.replace(At, Own.size(), Theirs);
  return Symbol;
}

} // namespace gridfold
