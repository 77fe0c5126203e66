/// \file
/// Reading and writing whole files. The path "-" is a standard stream.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

#include <memory>

namespace gridfold {

/// The name that messages use for the input \p Path.
llvm::StringRef inputName(llvm::StringRef Path);

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> readFile(llvm::StringRef Path);

/// Empty if the file cannot be read.
std::string contentsOrEmpty(llvm::StringRef Path);

/// The paths in \p Directory, sorted. Empty if it cannot be read.
std::vector<std::string> filesIn(llvm::StringRef Directory);

/// Turns text as editors save it into plain UTF-8: no byte-order mark, no UTF-16, no CRLF. Clean
/// text is returned as it is, without a copy.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
normalizeText(std::unique_ptr<llvm::MemoryBuffer> Text);

/// Writes \p Path whole or not at all: on any failure an earlier file of that name is intact.
llvm::Error writeFile(llvm::StringRef Path, llvm::function_ref<void(llvm::raw_ostream &)> Write);

} // namespace gridfold
