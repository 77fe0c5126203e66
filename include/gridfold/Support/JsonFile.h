/// \file
/// JSON files, as people and programs save them.
#pragma once

#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

namespace gridfold {

/// LLVM's parser recurses on brackets, so text that nests deeper than this is refused.
inline constexpr unsigned MaxJsonNesting = 32;

/// True if the text, in any encoding that normalizeText knows, starts as an object does.
bool looksLikeJson(llvm::StringRef Bytes);

/// Errors name the file.
llvm::Expected<llvm::json::Value> parseJsonFile(std::unique_ptr<llvm::MemoryBuffer> File);

llvm::Error writeJson(llvm::StringRef Path, const llvm::json::Value &Value);

} // namespace gridfold
