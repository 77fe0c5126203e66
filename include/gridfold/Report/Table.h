/// \file
/// Tables of kernels, as text.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"

namespace gridfold {

/// By sourceName, a name for each of \p Symbols that suits a table. A long one loses parts, but not
/// those in which it differs from another. Overloads keep their parameters.
llvm::StringMap<std::string> shortNames(llvm::ArrayRef<llvm::StringRef> Symbols,
                                        size_t MaxLength = 44);

/// Each line has a name, then figures, and then free text.
void printTable(llvm::ArrayRef<llvm::SmallVector<std::string>> Lines, llvm::raw_ostream &OS);

/// Such as "1 kernel" or "2 kernels".
std::string counted(size_t Count, llvm::StringRef Noun);

} // namespace gridfold
