/// \file
/// Kernels' symbols, and the names that people know them by.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/GlobPattern.h"

namespace gridfold {

/// A variant is named after its original, with a suffix that demanglers show as a clone's.
inline constexpr llvm::StringLiteral VariantMarker = ".gridfold.";

inline bool isVariantName(llvm::StringRef Symbol) { return Symbol.contains(VariantMarker); }

/// \p UnitTag keeps apart the variants of translation units that are linked into one code object.
/// It is 0 if there are no others.
std::string variantSuffix(uint64_t UnitTag, uint64_t Slot);

/// The symbol without a variant's suffix, and without the hash of the command line that clang adds
/// to a file-local kernel under -fgpu-rdc.
inline llvm::StringRef sourceName(llvm::StringRef Symbol) {
  return Symbol.split(VariantMarker).first.split(".intern.").first;
}

std::string withoutUnitTag(llvm::StringRef Symbol);

/// With no control characters.
std::string printable(std::string Text);

/// Demangled, and safe to print on a terminal.
std::string displayName(llvm::StringRef Symbol);
/// As displayName, without the return type and the parameters.
std::string functionName(llvm::StringRef Symbol);

/// What people may call a kernel: its symbol, its demangled signature, or its name with or without
/// its scope and template arguments.
std::vector<std::string> namesOf(llvm::StringRef Symbol);

/// Chooses kernels by glob patterns, which may match any of those names.
class KernelFilter {
public:
  /// An empty \p Only allows every kernel. The patterns must outlive the filter.
  static llvm::Expected<KernelFilter> create(llvm::ArrayRef<std::string> Only,
                                             llvm::ArrayRef<std::string> Skip);
  bool allows(llvm::StringRef Symbol) const;
  bool allowsAll() const { return Only.empty() && Skip.empty(); }

private:
  std::vector<llvm::GlobPattern> Only;
  std::vector<llvm::GlobPattern> Skip;
};

} // namespace gridfold
