#include "LinkerOptions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;

namespace gridfold {

bool linkerMakesPartitions() {
  const auto Own = MemoryBuffer::getFileAsStream("/proc/self/cmdline");
  if (!Own)
    return false;
  BumpPtrAllocator Memory;
  SmallVector<const char *> Words;
  for (const StringRef Word : split((*Own)->getBuffer(), '\0'))
    Words.push_back(StringSaver(Memory).save(Word).begin());
  consumeError(cl::ExpansionContext(Memory, cl::TokenizeGNUCommandLine).expandResponseFiles(Words));
  unsigned Partitions = 1;
  for (StringRef Word : Words) {
    Word = Word.ltrim('-');
    Word.consume_front("plugin-opt=");
    if (Word.consume_front("lto-partitions="))
      to_integer(Word, Partitions);
  }
  return Partitions > 1;
}

} // namespace gridfold
