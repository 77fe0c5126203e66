#include "gridfold/Analysis/Reason.h"

namespace gridfold {

llvm::StringRef describe(Cause Why) {
  switch (Why) {
  case Cause::Instruction:
    return "uses it";
  case Cause::HiddenRead:
    return "reads it from the hidden arguments";
  case Cause::HiddenPointerEscapes:
    return "loses track of the hidden-argument pointer";
  case Cause::Sanitizer:
    return "will be instrumented by a sanitizer";
  case Cause::Instrumented:
    return "will be instrumented with calls";
  case Cause::UnknownIntrinsic:
    return "calls an intrinsic that gridfold does not know";
  case Cause::UnknownCallee:
    return "makes a call whose targets are unknown";
  case Cause::UnseenBody:
    return "has no body here, or one that the linker may replace";
  case Cause::Declared:
    return "declares it";
  case Cause::NotDeclared:
    return "declares no bound";
  case Cause::VisibleOutside:
    return "can be called from another module";
  case Cause::AddressEscapes:
    return "has an address that escapes";
  case Cause::CallersDisagree:
    return "has callers that disagree";
  }
  llvm_unreachable("every cause has a description");
}

} // namespace gridfold
