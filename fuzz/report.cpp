/// \file
/// The reports that `cc` saves, as `explain` reads and prints them.
#include "gridfold/Report/BuildReport.h"

using namespace llvm;
using namespace gridfold;

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  Summary Sum;
  auto Saved =
      expectedToOptional(readSavedExplanation(MemoryBuffer::getMemBufferCopy({Data, Size}), Sum));
  Sum.lines();
  if (!Saved)
    return 0;
  Saved->sortByCost();
  printExplanation(*Saved, /*ShowsAll=*/Size % 2 == 0, nulls());
  printPage(*Saved, nulls());
  return 0;
}
