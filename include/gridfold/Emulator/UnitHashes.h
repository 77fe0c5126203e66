/// \file
/// With -fgpu-rdc, clang adds a hash of the command line to each file-local name that the host must
/// see. The commands of two builds differ, but their symbols come in the same order.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace gridfold {

class UnitHashes {
public:
  /// Takes each symbol of a build in turn.
  void add(llvm::StringRef Symbol);
  /// The name that a symbol of this build has in \p Other.
  std::string nameIn(const UnitHashes &Other, std::string Symbol) const;

private:
  std::vector<std::string> Hashes;
};

} // namespace gridfold
