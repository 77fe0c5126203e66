/// \file
/// Code objects, bundles, archives and host files, as `check` and `compare` read them.
#include "gridfold/AMDGPU/CodeObject.h"

#include "gridfold/Report/Report.h"

using namespace llvm;
using namespace gridfold;

// NOLINTBEGIN(readability-identifier-naming): the sanitizer's name and libFuzzer's.
// A crash in LLVM's disassembler is survived, at the price of a leak.
extern "C" const char *__asan_default_options() { return "detect_leaks=0"; }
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
// NOLINTEND(readability-identifier-naming)
