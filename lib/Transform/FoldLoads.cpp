/// \file
/// Loads of sizes, counts and remainders become constants or get ranges.
///
/// Soundness: the runtime fills the packet and the hidden arguments from the one launch that is
/// running, and nothing writes to them afterwards. The bounds hold for every launch that reaches
/// the function, so each field lies in the range that LaunchValues derives from them. A load that
/// may read several places gets the union of their ranges.

#include "Folder.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace gridfold {
namespace {

constexpr uint64_t MaxLoadSize = 64;

/// The value of type \p T that the bytes of \p Slice hold, zero-extended, if they are all known.
Constant *constantOf(const AbiSlice &Slice, Type *T, const LaunchValues &Values,
                     const DataLayout &DL) {
  const ConstantRange Range = Values.rangeOf(Slice);
  if (!Range.isSingleElement())
    return nullptr;
  const APInt Bits = Range.getLower().zextOrTrunc(DL.getTypeSizeInBits(T));
  return ConstantFoldLoadFromConst(ConstantInt::get(T->getContext(), Bits), T, DL);
}

/// As constantOf, for a load of any type. Only the type's nesting bounds the recursion.
Constant *constantAt(AbiBlock Block, int64_t Offset, Type *T, const LaunchValues &Values,
                     const DataLayout &DL) {
  const uint64_t Size = DL.getTypeStoreSize(T);
  if (Size == 0)
    return nullptr;
  if (!T->isAggregateType())
    return T->isTargetExtTy() || !DL.typeSizeEqualsStoreSize(T->getScalarType())
               ? nullptr
               : constantOf({Block, Offset, static_cast<unsigned>(Size)}, T, Values, DL);

  auto *Struct = dyn_cast<StructType>(T);
  SmallVector<Constant *> Parts;
  for (uint64_t I = 0; I < (Struct ? Struct->getNumElements() : T->getArrayNumElements()); ++I) {
    Type *Part = Struct ? Struct->getElementType(I) : T->getArrayElementType();
    const uint64_t Within =
        Struct ? DL.getStructLayout(Struct)->getElementOffset(I) : DL.getTypeAllocSize(Part) * I;
    if (!Parts.emplace_back(
            constantAt(Block, Offset + static_cast<int64_t>(Within), Part, Values, DL)))
      return nullptr;
  }
  return Struct ? ConstantStruct::get(Struct, Parts)
                : ConstantArray::get(cast<ArrayType>(T), Parts);
}

/// Intersects the load's `!range` with \p Range, piece by piece. Returns whether it got tighter.
bool tightenRange(LoadInst &Load, const ConstantRange &Range) {
  SmallVector<ConstantRange, 1> Old;
  if (const MDNode *Node = Load.getMetadata(LLVMContext::MD_range))
    for (unsigned I = 0; I < Node->getNumOperands(); I += 2)
      Old.emplace_back(mdconst::extract<ConstantInt>(Node->getOperand(I))->getValue(),
                       mdconst::extract<ConstantInt>(Node->getOperand(I + 1))->getValue());
  else
    Old.push_back(ConstantRange::getFull(Range.getBitWidth()));

  SmallVector<ConstantRange, 1> New;
  for (const ConstantRange &Piece : Old) {
    // Where the true intersection has two parts, intersectWith may return either operand.
    const ConstantRange Both = Piece.intersectWith(Range);
    if (!Both.isEmptySet())
      New.push_back(Piece.contains(Both) ? Both : Piece);
  }
  if (New.empty() || New == Old)
    return false;
  sort(New, [](const auto &A, const auto &B) { return A.getLower().slt(B.getLower()); });
  SmallVector<Metadata *, 2> Ends;
  for (const ConstantRange &Piece : New)
    for (const APInt &End : {Piece.getLower(), Piece.getUpper()})
      Ends.push_back(ConstantAsMetadata::get(ConstantInt::get(Load.getContext(), End)));
  Load.setMetadata(LLVMContext::MD_range, MDNode::get(Load.getContext(), Ends));
  return true;
}

void foldLoad(LoadInst &Load, const AbiAddress &Address, Folder &Fold) {
  const DataLayout &DL = Load.getDataLayout();
  Type *T = Load.getType();
  if (T->isScalableTy() || DL.getTypeStoreSize(T) > MaxLoadSize)
    return;
  const auto Constants = to_vector(map_range(Address.Offsets, [&](int64_t Offset) {
    return constantAt(Address.Block, Offset, T, Fold.values(), DL);
  }));
  if (Constants.front() && all_equal(Constants))
    return Fold.replace(Load, Constants.front(), "ConstantLoad");

  const unsigned Bits = T->getScalarSizeInBits();
  if (!T->isIntOrIntVectorTy() || Bits % 8 != 0)
    return;
  // A vector's range holds for each of its lanes.
  const unsigned Lane = Bits / 8;
  const auto Size = static_cast<int64_t>(DL.getTypeStoreSize(T));
  ConstantRange Range = ConstantRange::getEmpty(Bits);
  for (int64_t Offset : Address.Offsets)
    for (int64_t Within = 0; Within < Size; Within += Lane)
      Range = Range.unionWith(Fold.values().rangeOf({Address.Block, Offset + Within, Lane}),
                              ConstantRange::Unsigned);
  if (!Range.getUnsignedMax().isAllOnes() && tightenRange(Load, Range))
    Fold.changed(Load, "LoadRange");
}

} // namespace

void foldLoads(Folder &Fold) {
  for (Instruction &I : instructions(Fold.function())) {
    if (I.use_empty())
      continue;
    if (auto *Load = dyn_cast<LoadInst>(&I)) {
      if (const AbiAddress *Address = Fold.values().addressOf(Load))
        foldLoad(*Load, *Address, Fold);
    } else if (const std::optional<AbiSlice> Slice = Fold.values().sliceOf(&I)) {
      // The known part of a load whose other bytes are not known.
      if (Constant *C = constantOf(*Slice, I.getType(), Fold.values(), I.getDataLayout()))
        Fold.replace(I, C, "ConstantLoad");
    }
  }
}

} // namespace gridfold
