/// \file
/// SPIR-V's words and our decoration, as they are read before the translator sees them.
#include "gridfold/Spirv/Spirv.h"

using namespace llvm;
using namespace gridfold;

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  consumeError(checkSpirv({Data, Size}));
  return 0;
}
