#include "gridfold/AMDGPU/AbiLayout.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

#include <array>

using namespace llvm;

namespace gridfold {
namespace {

using enum Quantity;
using enum AbiBlock;

// The packet's rows come first, because they are all that version 4 has.
constexpr size_t NumPacketFields = 6;
constexpr auto Fields = std::to_array<AbiField>({
    {GroupSize, 0, Packet, 4, 2},
    {GroupSize, 1, Packet, 6, 2},
    {GroupSize, 2, Packet, 8, 2},
    {GridSize, 0, Packet, 12, 4},
    {GridSize, 1, Packet, 16, 4},
    {GridSize, 2, Packet, 20, 4},
    {BlockCount, 0, Hidden, 0, 4},
    {BlockCount, 1, Hidden, 4, 4},
    {BlockCount, 2, Hidden, 8, 4},
    {GroupSize, 0, Hidden, 12, 2},
    {GroupSize, 1, Hidden, 14, 2},
    {GroupSize, 2, Hidden, 16, 2},
    {Remainder, 0, Hidden, 18, 2},
    {Remainder, 1, Hidden, 20, 2},
    {Remainder, 2, Hidden, 22, 2},
    {GridDims, 0, Hidden, 64, 2},
});

/// A hidden pointer that the runtime fills only if the kernel asks for it.
struct ServiceSlot {
  AbiVersion Version;
  Input Service;
  int64_t Offset;
};
constexpr int64_t SlotSize = 8;
constexpr auto Slots = std::to_array<ServiceSlot>({
    {AbiVersion::V4, Input::HostcallPtr, 24},
    {AbiVersion::V4, Input::DefaultQueue, 32},
    {AbiVersion::V4, Input::CompletionAction, 40},
    {AbiVersion::V4, Input::MultigridSyncArg, 48},
    {AbiVersion::V5, Input::HostcallPtr, 80},
    {AbiVersion::V5, Input::MultigridSyncArg, 88},
    {AbiVersion::V5, Input::HeapPtr, 96},
    {AbiVersion::V5, Input::DefaultQueue, 104},
    {AbiVersion::V5, Input::CompletionAction, 112},
    {AbiVersion::V5, Input::QueuePtr, 200},
});

} // namespace

ArgumentLayout::ArgumentLayout(const Function &Kernel) {
  const DataLayout &DL = Kernel.getDataLayout();
  uint64_t End = 0;
  for (const Argument &A : Kernel.args()) {
    if (Kernel.getAttributes().getParamAttrs(A.getArgNo()).hasAttribute("amdgpu-hidden-argument"))
      break;
    Type *T = A.hasByRefAttr() ? A.getParamByRefType() : A.getType();
    uint64_t Size = 0;
    if (T->isSized()) {
      End = alignTo(End, DL.getValueOrABITypeAlignment(
                             A.hasByRefAttr() ? A.getParamAlign() : std::nullopt, T));
      Size = DL.getTypeAllocSize(T).getKnownMinValue();
    }
    Explicit.emplace_back(End, Size);
    End += Size;
  }
  constexpr uint64_t HiddenBlockAlign = 8;
  HiddenOffset = alignTo(End, HiddenBlockAlign);
}

AbiVersion codeObjectVersion(const Module &M) {
  const Metadata *Flag = M.getModuleFlag(CodeObjectVersionFlag);
  if (!Flag)
    return AbiVersion::V5;
  const auto *Number = mdconst::dyn_extract<ConstantInt>(Flag);
  const uint64_t Version = Number ? Number->getLimitedValue() : 0;
  if (Version == 400)
    return AbiVersion::V4;
  return Version == 500 || Version == 600 ? AbiVersion::V5 : AbiVersion::Other;
}

llvm::ArrayRef<AbiField> AbiLayout::fields() const {
  if (Version == AbiVersion::Other)
    return {};
  return llvm::ArrayRef(Fields).take_front(Version == AbiVersion::V4 ? NumPacketFields
                                                                     : Fields.size());
}

const AbiField *AbiLayout::fieldAt(AbiBlock Block, int64_t Offset) const {
  for (const AbiField &Field : fields())
    if (Field.Block == Block && Field.Offset <= Offset && Offset < Field.end())
      return &Field;
  return nullptr;
}

const AbiField *AbiLayout::find(AbiBlock Block, Quantity What, unsigned Dim) const {
  for (const AbiField &Field : fields())
    if (Field.Block == Block && Field.What == What && Field.Dim == Dim)
      return &Field;
  return nullptr;
}

int64_t AbiLayout::endOfHiddenSizes() {
  return AbiLayout(AbiVersion::V5).find(Hidden, Remainder, 2)->end();
}

InputSet AbiLayout::inputsOfHiddenBytes(int64_t Begin, int64_t End) const {
  InputSet Inputs;
  // Where the layout is not known, either could apply.
  for (const ServiceSlot &Slot : Slots)
    if ((Slot.Version == Version || Version == AbiVersion::Other) &&
        std::max(Begin, Slot.Offset) < std::min(End, Slot.Offset + SlotSize))
      Inputs.add({Slot.Service});
  return Inputs;
}

InputSet AbiLayout::inputsOfAnyHiddenByte() const {
  return inputsOfHiddenBytes(0, std::numeric_limits<int64_t>::max());
}

} // namespace gridfold
