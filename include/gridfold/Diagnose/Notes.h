/// \file
/// What gridfold has to say about a kernel. Notes own their strings and outlive the IR.
#pragma once

#include "gridfold/Support/JsonFields.h"

#include <string>
#include <vector>

namespace gridfold {

enum class Severity : uint8_t {
  /// Left out of the short view.
  Detail,
  Note,
  Warning,
  Error,
};

llvm::StringRef severityName(Severity S);

/// One step of a chain of calls, inlined or not: a function, and the place in it that leads on.
struct Frame {
  std::string Function = {};
  /// Empty without debug information.
  std::string File = {};
  uint64_t Line = 0;
  uint64_t Column = 0;
  /// It belongs to HIP's headers or to the device libraries.
  bool IsLibrary = false;

  bool operator==(const Frame &) const = default;
};

struct Note {
  /// "need", "freed", "fact", "unknown", "scratch", "atomic", "variant" or "finding".
  std::string Topic = {};
  /// Stable: an input's name, a fact's, or a Rule's.
  std::string Name = {};
  Severity Level = Severity::Detail;
  std::string Text = {};
  std::string Remedy = {};
  /// Each caller comes before its callee.
  std::vector<Frame> Chain = {};
  /// The higher, the more it costs at run time. It only orders notes.
  uint64_t Cost = 0;
};

struct FunctionNotes {
  std::string Symbol;
  std::vector<Note> Notes;
};

struct ModuleNotes {
  std::string Source;
  std::string Processor;
  bool HasLines = false;
  std::vector<FunctionNotes> Functions;
};

GRIDFOLD_DECLARE_JSON(Severity)
GRIDFOLD_DECLARE_JSON(Frame)
GRIDFOLD_DECLARE_JSON(Note)
GRIDFOLD_DECLARE_JSON(FunctionNotes)
GRIDFOLD_DECLARE_JSON(ModuleNotes)

} // namespace gridfold
