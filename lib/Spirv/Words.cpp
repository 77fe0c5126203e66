#include "Words.h"

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Spirv/Spirv.h"
#include "gridfold/Support/Error.h"

#include "llvm/ADT/bit.h"
#include "llvm/Support/FormatVariadic.h"

#include <ranges>
#include <set>

using namespace llvm;

namespace gridfold {

namespace {

constexpr uint32_t Magic = 0x07230203;
constexpr size_t HeaderWords = 5;
/// The generator's number in modules for `spirv64-amd-amdhsa`.
constexpr uint32_t AmdGenerator = 0xffff;
/// The specification's limit, which also bounds what a reader allocates.
constexpr uint32_t MaxIdBound = 0x3fffff;

enum Opcode : uint16_t {
  OpMemoryModel = 14,
  OpEntryPoint = 15,
  OpExecutionMode = 16,
  OpTypeInt = 21,
  OpConstant = 43,
  OpConstantNull = 46,
  OpFunction = 54,
  OpFunctionEnd = 56,
  OpFunctionCall = 57,
  OpDecorate = 71,
  OpExecutionModeId = 331,
  OpDecorateString = 5632,
};
constexpr uint32_t KernelModel = 6;
constexpr uint32_t LocalSizeMode = 17;
constexpr uint32_t MaxSizeMode = 5893;
constexpr uint32_t UserSemantic = 5635;

std::string stringAt(ArrayRef<uint32_t> Words) {
  return StringRef(reinterpret_cast<const char *>(Words.data()), Words.size() * sizeof(uint32_t))
      .split('\0')
      .first.str();
}

/// Calls \p Visit with each instruction's opcode and operands.
Error forEachInstruction(ArrayRef<uint32_t> Words,
                         function_ref<Error(uint16_t, ArrayRef<uint32_t>)> Visit) {
  for (size_t At = HeaderWords, Length = 0; At < Words.size(); At += Length) {
    Length = Words[At] >> 16;
    if (Length == 0)
      return makeError("invalid SPIR-V: the instruction at word " + Twine(At) + " has no length");
    if (Length > Words.size() - At)
      return makeError("truncated SPIR-V: it ends inside an instruction");
    if (Error E = Visit(Words[At], Words.slice(At + 1, Length - 1)))
      return E;
  }
  return Error::success();
}

class Reader {
public:
  explicit Reader(bool IsAmd) : IsAmd(IsAmd) {}

  Error visit(uint16_t Op, ArrayRef<uint32_t> Operands) {
    const bool HasThree = Operands.size() >= 3;
    HasMemoryModel |= Op == OpMemoryModel;
    if (Op == OpEntryPoint && HasThree) {
      if (Operands[0] != KernelModel)
        return makeError("it has a shader, and only kernels can be imported");
      Entries[Operands[1]].Name = stringAt(Operands.drop_front(2));
      Used.insert(Operands[1]);
    } else if (Op == OpExecutionMode && Operands.size() >= 2) {
      return readMode(Operands[0], Operands[1], Operands.drop_front(2));
    } else if (Op == OpExecutionModeId) {
      return makeError("it has an execution mode whose sizes are not literal");
    } else if ((Op == OpDecorate || Op == OpDecorateString) && HasThree &&
               Operands[1] == UserSemantic) {
      return readDecoration(Operands[0], stringAt(Operands.drop_front(2)));
    } else if (Op == OpFunctionCall && HasThree) {
      Used.insert(Operands[2]);
    } else if (Op == OpFunction && HasThree) {
      Defined.insert(Operands[1]);
    }
    IsInFunction = Op == OpFunction || (IsInFunction && Op != OpFunctionEnd);
    return Error::success();
  }

  Expected<std::vector<EntryPoint>> finish() {
    if (!HasMemoryModel || IsInFunction || !std::ranges::includes(Defined, Used))
      return makeError(Twine("truncated SPIR-V: ") + (!HasMemoryModel ? "it has no memory model"
                                                      : IsInFunction  ? "it ends inside a function"
                                                                      : "a function is missing"));
    const auto All = std::views::values(Entries);
    return std::vector<EntryPoint>(All.begin(), All.end());
  }

private:
  Error readDecoration(uint32_t Id, StringRef Text) {
    if (!Text.starts_with(DecorationPrefix))
      return Error::success();
    if (!Entries.contains(Id))
      return makeError("a gridfold decoration is on something that is not a kernel");
    CarriedFacts &Facts = Entries[Id].Facts;
    const uint32_t Max = Facts.Flat.Max;
    Error E = Facts.parse(Text);
    Facts.Flat.Max = std::min(Facts.Flat.Max, Max);
    return E;
  }

  Error readMode(uint32_t Id, uint32_t Mode, ArrayRef<uint32_t> Sizes) {
    if (Mode != LocalSizeMode && Mode != MaxSizeMode)
      return Error::success();
    if (!Entries.contains(Id) || Sizes.size() != NumDims || is_contained(Sizes, 0))
      return makeError("invalid SPIR-V: a work-group size is malformed");
    EntryPoint &Entry = Entries[Id];
    const Dim3<uint32_t> Size{Sizes[0], Sizes[1], Sizes[2]};
    if (Mode == LocalSizeMode) {
      Entry.LocalSize = Size;
      return Error::success();
    }
    // AMD writes a flat bound as N,1,1. Anything else bounds each dimension.
    Entry.Facts.Flat.Max = std::min(Entry.Facts.Flat.Max, volume(Size));
    if (!IsAmd || volume(Size) != Size[0])
      Entry.Facts.Attributes.emplace(attr::MaxShape,
                                     formatv("{0},{1},{2}", Size[0], Size[1], Size[2]));
    return Error::success();
  }

  bool IsAmd;
  bool HasMemoryModel = false;
  bool IsInFunction = false;
  std::map<uint32_t, EntryPoint> Entries;
  std::set<uint32_t> Used;
  std::set<uint32_t> Defined;
};

} // namespace

bool isSpirvBinary(StringRef Bytes) {
  uint32_t First = 0;
  std::memcpy(&First, Bytes.data(), std::min(Bytes.size(), sizeof First));
  return First == Magic || First == byteswap(Magic);
}

Error checkSpirv(StringRef Bytes) { return SpirvModule::read(Bytes).takeError(); }

Expected<SpirvModule> SpirvModule::read(StringRef Bytes) {
  if (Bytes.empty() || !isSpirvBinary(Bytes))
    return makeError(Bytes.empty() ? "the file is empty" : "not a SPIR-V binary");
  if (Bytes.size() % sizeof(uint32_t) != 0 || Bytes.size() <= HeaderWords * sizeof(uint32_t))
    return makeError("truncated SPIR-V: it is not a header followed by whole words");
  SpirvModule M;
  M.Words.resize(Bytes.size() / sizeof(uint32_t));
  std::memcpy(M.Words.data(), Bytes.data(), Bytes.size());
  if (M.Words.front() != Magic)
    for (uint32_t &Word : M.Words)
      Word = byteswap(Word);
  if (M.Words[3] > MaxIdBound)
    return makeError("invalid SPIR-V: it has more ids than the specification allows");
  Reader R(M.Words[2] == AmdGenerator);
  if (Error E = forEachInstruction(
          M.Words, [&](uint16_t Op, ArrayRef<uint32_t> Operands) { return R.visit(Op, Operands); }))
    return E;
  if (Error E = R.finish().moveInto(M.Entries))
    return E;
  return M;
}

StringRef SpirvModule::bytes() const {
  return {reinterpret_cast<const char *>(Words.data()), Words.size() * sizeof(uint32_t)};
}

void SpirvModule::spellOutZeros() {
  std::vector<uint32_t> Result(Words.begin(), Words.begin() + HeaderWords);
  std::set<uint32_t> WordTypes;
  cantFail(forEachInstruction(Words, [&](uint16_t Op, ArrayRef<uint32_t> Operands) {
    if (Op == OpTypeInt && Operands[1] == 32)
      WordTypes.insert(Operands[0]);
    const bool IsZero = Op == OpConstantNull && WordTypes.contains(Operands[0]);
    Result.push_back((Operands.size() + (IsZero ? 2 : 1)) << 16 |
                     (IsZero ? uint16_t{OpConstant} : Op));
    append_range(Result, Operands);
    if (IsZero)
      Result.push_back(0);
    return Error::success();
  }));
  Words = std::move(Result);
}

} // namespace gridfold
