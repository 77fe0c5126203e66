/// \file
/// JSON that is read in place. LLVM's parser keeps the last of two equal keys, rounds numbers, and
/// needs many times a file's size before it finds a mistake at the end. This does none of that.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/JSON.h"

namespace gridfold {

/// LLVM's parser recurses on brackets, so text that nests deeper than this is refused.
inline constexpr unsigned MaxJsonNesting = 32;

/// One value within well-formed text, which must outlive it.
class JsonText {
public:
  /// It is an error if an object repeats a key. Errors give the line and the column.
  static llvm::Expected<JsonText> check(llvm::StringRef Text);

  llvm::StringRef text() const { return Text; }
  bool isObject() const { return Text.front() == '{'; }
  bool isList() const { return Text.front() == '['; }
  bool isNull() const { return Text == "null"; }
  bool isNumber() const;

  std::optional<bool> boolean() const;
  std::optional<std::string> string() const;
  /// An integer if it is whole and fits 64 bits, however it is written; else a double. Nothing if
  /// it is no number, or if a double would misstate it.
  std::optional<llvm::json::Value> number() const;

  /// Visits an object's members, or a list's items with empty keys, while \p Visit returns true.
  void forEach(llvm::function_ref<bool(llvm::StringRef Key, JsonText Value)> Visit) const;

private:
  class Scanner;
  explicit JsonText(llvm::StringRef Text) : Text(Text) {}

  llvm::StringRef Text;
};

} // namespace gridfold
