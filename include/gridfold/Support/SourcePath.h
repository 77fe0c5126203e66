/// \file
#pragma once

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/Path.h"

namespace gridfold {

/// The file of \p Scope, as seen from where the compiler ran. Clang gives an absolute path that
/// lies elsewhere as relative to the directory that the two have in common.
inline std::string sourcePath(const llvm::DILocalScope &Scope) {
  const llvm::DICompileUnit *Unit = Scope.getSubprogram()->getUnit();
  llvm::SmallString<128> Path;
  if (Unit && Unit->getDirectory() != Scope.getDirectory() &&
      llvm::sys::path::is_relative(Scope.getFilename()))
    Path = Scope.getDirectory();
  llvm::sys::path::append(Path, Scope.getFilename());
  return Path.str().str();
}

} // namespace gridfold
