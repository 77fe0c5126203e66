/// \file
/// Code objects, bundles, archives and host files, as `check` and `compare` read them.
#include "gridfold/Binary/CodeObject.h"

#include "gridfold/Report/Report.h"

using namespace llvm;
using namespace gridfold;

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  const auto File = MemoryBuffer::getMemBufferCopy({Data, Size});
  consumeError(forEachCodeObject(*File, [](MemoryBufferRef Object) {
    auto Kernels = readCodeObject(Object);
    if (Kernels)
      for_each(*Kernels, checkFigures);
    return Kernels.takeError();
  }));
  return 0;
}
