/// \file
/// Why a fact is what it is. Reasons are found on request, after the facts are solved.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/IR/InstrTypes.h"

#include <vector>

namespace gridfold {

enum class Cause : uint8_t {
  // Why an input or an AGPR is needed.
  Instruction,
  HiddenRead,
  HiddenPointerEscapes,
  Sanitizer,
  UnknownCallee,
  UnseenBody,
  // Why a launch fact is known, or is no better than it is.
  Declared,
  NotDeclared,
  VisibleOutside,
  AddressEscapes,
  CallersDisagree,
  // More reasons for a need.
  UnknownIntrinsic,
  Instrumented,
};

llvm::StringRef describe(Cause Why);

/// A shortest chain of calls between the function that was asked about and the fact's origin.
struct Reason {
  /// Each caller comes before its callee.
  std::vector<const llvm::CallBase *> Calls;
  Cause Why;
  const llvm::Function *Origin;
  /// The instruction at fault, if there is one.
  const llvm::Instruction *At = nullptr;
};

} // namespace gridfold
