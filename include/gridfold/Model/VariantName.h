/// \file
/// A variant is named after its original, with a suffix that demanglers show as a clone's.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace gridfold {

inline constexpr llvm::StringLiteral VariantMarker = ".gridfold.";

inline bool isVariantName(llvm::StringRef Name) { return Name.contains(VariantMarker); }

/// The kernel's name as its source gives it: without a variant's suffix, and without the hash of
/// the command line that clang adds to a file-local kernel under -fgpu-rdc.
inline llvm::StringRef sourceName(llvm::StringRef Name) {
  return Name.split(VariantMarker).first.split(".intern.").first;
}

} // namespace gridfold
