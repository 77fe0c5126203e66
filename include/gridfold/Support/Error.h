/// \file
/// Errors for bad input. Every message names the file and the cause.
#pragma once

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

namespace gridfold {

inline llvm::Error makeError(const llvm::Twine &Cause) { return llvm::createStringError(Cause); }

/// "PATH: CAUSE".
inline llvm::Error fileError(llvm::StringRef Path, const llvm::Twine &Cause) {
  return makeError(Path + ": " + Cause);
}

inline llvm::Error fileError(llvm::StringRef Path, llvm::Error Cause) {
  return fileError(Path, llvm::toString(std::move(Cause)));
}

} // namespace gridfold
