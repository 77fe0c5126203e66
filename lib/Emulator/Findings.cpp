#include "gridfold/Emulator/Findings.h"

#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/SourcePath.h"

#include "llvm/DebugInfo/DIContext.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Instruction.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace gridfold {

static bool isUsers(StringRef File, uint64_t Line) {
  return Line != 0 && !File.contains("/include/hip/") && !File.contains("__clang_");
}

// An instruction that stands for several has no line, and then takes that of one before it.
SourceLine SourceLine::of(const Instruction &I) {
  constexpr unsigned MaxSteps = 16;
  const Instruction *Near = &I;
  for (unsigned Step = 0; Near && Step < MaxSteps; ++Step, Near = Near->getPrevNode())
    for (const DILocation *At = Near->getDebugLoc(); At; At = At->getInlinedAt())
      if (const std::string File = sourcePath(*At->getScope()); isUsers(File, At->getLine()))
        return {printable(File), At->getLine()};
  return {};
}

SourceLine SourceLine::of(DIContext &Tables, uint64_t Address) {
  const DIInliningInfo Frames =
      Tables.getInliningInfoForAddress({Address, object::SectionedAddress::UndefSection},
                                       {DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath});
  for (const uint32_t Index : seq(Frames.getNumberOfFrames()))
    if (const DILineInfo &Frame = Frames.getFrame(Index); isUsers(Frame.FileName, Frame.Line))
      return {printable(Frame.FileName), Frame.Line};
  return {};
}

std::string SourceLine::text() const { return Line == 0 ? "" : File + ":" + std::to_string(Line); }

bool SourceLine::operator==(const SourceLine &Other) const {
  return Line == Other.Line && sys::path::filename(File) == sys::path::filename(Other.File);
}

bool Finding::repeats(const Finding &Earlier) const {
  if (Name != Earlier.Name)
    return false;
  if (At.Line == 0 || Earlier.At.Line == 0)
    return Site == Earlier.Site;
  return At == Earlier.At ||
         (Name == faults::LdsRace && At == Earlier.Other && Other == Earlier.At);
}

template <> struct JsonFields<Finding> {
  static void visit(auto &V, auto Visit) {
    Visit("name", V.Name);
    Visit("text", V.Text);
    Visit("thread", V.Thread);
    Visit("block", V.Block);
    Visit("file", V.At.File);
    Visit("line", V.At.Line);
    Visit("other_file", V.Other.File);
    Visit("other_line", V.Other.Line);
    Visit("allocation_file", V.AllocatedAt.File);
    Visit("allocation_line", V.AllocatedAt.Line);
    Visit("launch", V.Launch);
  }
};
GRIDFOLD_DEFINE_JSON(Finding)

} // namespace gridfold
