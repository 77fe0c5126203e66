/// \file
/// Suggests what a mistyped name was meant to be.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <optional>

namespace gridfold {

/// The first of the nearest \p Names, if it is at most \p MaxEdits away.
inline std::optional<llvm::StringRef>
nearest(llvm::StringRef Word, llvm::ArrayRef<llvm::StringRef> Names, unsigned MaxEdits = 64) {
  // Long names are slow to compare, and are not typed.
  constexpr size_t MaxLength = 256;
  std::optional<llvm::StringRef> Best;
  unsigned Fewest = MaxEdits + 1;
  for (llvm::StringRef Name : Names) {
    const unsigned Edits =
        Word.take_front(MaxLength).edit_distance(Name.take_front(MaxLength), true, Fewest);
    if (Edits < Fewest) {
      Best = Name;
      Fewest = Edits;
    }
  }
  return Best;
}

inline std::string didYouMean(std::optional<llvm::StringRef> Name) {
  return Name ? "; did you mean '" + Name->str() + "'?" : "";
}

} // namespace gridfold
