/// \file
/// JSON files, as people and programs save them.
#pragma once

#include "gridfold/Support/JsonText.h"

#include "llvm/Support/MemoryBuffer.h"

namespace gridfold {

/// True if the text, in any encoding that normalizeText knows, starts as an object does.
bool looksLikeJson(llvm::StringRef Bytes);

/// Errors name the file. The result points into \p File, which is replaced by its normal form.
llvm::Expected<JsonText> checkJsonFile(std::unique_ptr<llvm::MemoryBuffer> &File);
llvm::Expected<llvm::json::Value> parseJsonFile(std::unique_ptr<llvm::MemoryBuffer> File);

llvm::Error writeJson(llvm::StringRef Path, const llvm::json::Value &Value);

} // namespace gridfold
