/// \file
/// Facts files. Whatever is read must be read again once it has been written.
#include "gridfold/Launch/Facts.h"

using namespace llvm;
using namespace gridfold;

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  const auto Read = expectedToOptional(parseFacts(MemoryBuffer::getMemBufferCopy({Data, Size})));
  if (!Read)
    return 0;
  FactsIndex(*Read, {"_Z6kernelPii", "other"}).unknownNames(/*IsPartial=*/Size % 2 == 0);
  std::string Text;
  raw_string_ostream OS(Text);
  printFacts(*Read, OS);
  if (auto Again = parseFacts(MemoryBuffer::getMemBuffer(Text)); !Again)
    report_fatal_error(Again.takeError());
  return 0;
}
