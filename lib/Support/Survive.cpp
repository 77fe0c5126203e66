#include "gridfold/Support/Survive.h"

#include "gridfold/Support/Error.h"

#include "llvm/Support/CrashRecoveryContext.h"

using namespace llvm;

namespace gridfold {

Error survive(function_ref<void()> Read) {
  std::string Fatal = "the reader crashed on it";
  const ScopedFatalErrorHandler Handler(
      [](void *Into, const char *Why, bool) {
        *static_cast<std::string *>(Into) = Why;
        CrashRecoveryContext::GetCurrent()->HandleExit(1);
      },
      &Fatal);
  CrashRecoveryContext::Enable();
  const bool Survived = CrashRecoveryContext().RunSafely(Read);
  CrashRecoveryContext::Disable();
  return Survived ? Error::success() : makeError(Fatal);
}

} // namespace gridfold
