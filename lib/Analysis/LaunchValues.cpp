#include "gridfold/Analysis/LaunchValues.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gridfold {
namespace {

/// Keeps matching cheap, and finite in unreachable code, where a value can use itself.
constexpr unsigned MaxDepth = 8;
/// No ABI block has more consecutive bytes that we know about.
constexpr unsigned MaxSliceSize = 64;

/// The size of a scalar or vector that fills a whole number of bytes; else 0.
unsigned wholeBytes(Type *T, const DataLayout &DL) {
  if (!T->isSingleValueType() || T->isScalableTy() || T->isTargetExtTy() ||
      DL.getTypeSizeInBits(T->getScalarType()) % 8 != 0)
    return 0;
  const uint64_t Bytes = DL.getTypeSizeInBits(T) / 8;
  return Bytes <= MaxSliceSize ? Bytes : 0;
}

std::optional<AbiSlice> partOf(std::optional<AbiSlice> Whole, uint64_t SkipBits,
                               uint64_t KeepBits) {
  if (!Whole || SkipBits % 8 != 0 || KeepBits % 8 != 0 || SkipBits / 8 >= Whole->Size)
    return std::nullopt;
  const unsigned Skip = SkipBits / 8;
  return AbiSlice{Whole->Block, Whole->Offset + Skip,
                  static_cast<unsigned>(std::min<uint64_t>(KeepBits / 8, Whole->Size - Skip))};
}

const Value *withoutZeroExtension(const Value *V) {
  for (unsigned Depth = 0; Depth < MaxDepth && isa<ZExtInst>(V); ++Depth)
    V = cast<ZExtInst>(V)->getOperand(0);
  return V;
}

} // namespace

ConstantRange toConstantRange(Interval Values, unsigned Bits) {
  return ConstantRange::getNonEmpty(APInt(Bits, Values.Min), APInt(Bits, Values.Max) + 1);
}

void LaunchValues::learnLoads(const Function &F, const PointerFlow &Flow) {
  if (Layout.fields().empty() || Flow.abiReads().empty())
    return;
  for (const Instruction &I : instructions(F))
    if (const auto *Load = dyn_cast<LoadInst>(&I); Load && Load->isSimple())
      if (std::optional<AbiAddress> Address = Flow.abiAddressOf(*Load))
        learnLoad(*Load, std::move(*Address));
}

void LaunchValues::learnLoad(const LoadInst &Load, AbiAddress Address) {
  Loads[&Load] = std::move(Address);
}

const AbiAddress *LaunchValues::addressOf(const Value *V) const {
  const auto It = Loads.find(V);
  return It == Loads.end() ? nullptr : &It->second;
}

std::optional<AbiSlice> LaunchValues::sliceOf(const Value *V, unsigned Depth) const {
  const auto *I = dyn_cast<Instruction>(V);
  if (!I || Depth == MaxDepth || Loads.empty())
    return std::nullopt;
  auto Operand = [&] { return sliceOf(I->getOperand(0), Depth + 1); };
  if (isa<LoadInst>(I)) {
    const AbiAddress *Address = addressOf(I);
    const unsigned Size = wholeBytes(I->getType(), I->getDataLayout());
    if (!Address || Address->Offsets.size() != 1 || Size == 0)
      return std::nullopt;
    return AbiSlice{Address->Block, Address->Offsets.front(), Size};
  }
  if (isa<BitCastInst>(I))
    return wholeBytes(I->getType(), I->getDataLayout()) != 0 ? Operand() : std::nullopt;

  const uint64_t Bits = I->getType()->getScalarSizeInBits();
  const APInt *C = nullptr;
  if (match(I, m_ExtractElt(m_Value(), m_APInt(C))) && Bits != 0)
    return partOf(Operand(), C->getLimitedValue(MaxSliceSize) * Bits, Bits);
  if (!I->getType()->isIntegerTy())
    return std::nullopt;
  if (isa<ZExtInst>(I))
    return Operand();
  if (isa<TruncInst>(I))
    return partOf(Operand(), 0, Bits);
  if (match(I, m_LShr(m_Value(), m_APInt(C))))
    return partOf(Operand(), C->getLimitedValue(), alignTo(Bits, 8));
  if (match(I, m_And(m_Value(), m_APInt(C))) && C->isMask())
    return partOf(Operand(), 0, C->countr_one());
  return std::nullopt;
}

const AbiField *LaunchValues::fieldOf(const Value *V) const {
  const std::optional<AbiSlice> Slice = V->getType()->isIntegerTy() ? sliceOf(V) : std::nullopt;
  if (!Slice)
    return nullptr;
  const AbiField *Field = Layout.fieldAt(Slice->Block, Slice->Offset);
  return Field && Field->Offset == Slice->Offset && Field->Size == Slice->Size ? Field : nullptr;
}

bool LaunchValues::is(const Value *V, Quantity What, unsigned Dim) const {
  const AbiField *Field = fieldOf(V);
  return Field && Field->What == What && Field->Dim == Dim;
}

bool LaunchValues::isGroupSize(const Value *V, unsigned Dim) const {
  const Interval Size = Bounds.Shape[Dim];
  return is(V, Quantity::GroupSize, Dim) || (Size.isExact() && match(V, m_SpecificInt(Size.Min)));
}

// The factors that callers accept are ids and counts, whose product with the size is at most the
// grid size. Thirty-two bits therefore hold it, and each factor has at least that many.
bool LaunchValues::isTimesGroupSize(const Value *V, unsigned Dim,
                                    function_ref<bool(const Value *)> IsFactor) const {
  V = withoutZeroExtension(V);
  const Interval Size = Bounds.Shape[Dim];
  const Value *A = nullptr;
  const Value *B = nullptr;
  if (match(V, m_Mul(m_Value(A), m_Value(B))))
    return (IsFactor(A) && isGroupSize(B, Dim)) || (IsFactor(B) && isGroupSize(A, Dim));
  if (!Size.isExact() || !isPowerOf2_32(Size.Min))
    return false;
  if (Size.Min == 1)
    return IsFactor(V);
  return match(V, m_Shl(m_Value(A), m_SpecificInt(Log2_32(Size.Min)))) && IsFactor(A);
}

std::optional<IdRead> LaunchValues::idOf(const Value *V) {
  const auto *Call = dyn_cast<IntrinsicInst>(withoutZeroExtension(V));
  return Call ? idReadBy(Call->getIntrinsicID()) : std::nullopt;
}

bool LaunchValues::mayUseClusters() const {
  return (Cpu.HasClusters || !Cpu.IsKnown) && Bounds.Clusters.State != ClusterDims::None;
}

// The standard packet holds the grid size in 32 bits, which limits the number of groups too. A
// launch with clusters uses another packet, with no such limit.
Interval LaunchValues::groupsLaunched(unsigned Dim) const {
  if (mayUseClusters() || Layout.fields().empty())
    return Bounds.Groups[Dim];
  const uint32_t Size = Bounds.Shape[Dim].Min;
  const Interval Limited =
      Bounds.Groups[Dim].meet({1, Bounds.Uniform ? MaxU32 / Size : divideCeil(MaxU32, Size)});
  return Limited.isEmpty() ? Bounds.Groups[Dim] : Limited;
}

Interval LaunchValues::rangeOf(Quantity What, unsigned Dim) const {
  const Interval Size = Bounds.Shape[Dim];
  const Interval Groups = groupsLaunched(Dim);
  const bool AllFull = Bounds.Uniform || Size.Max == 1;
  switch (What) {
  case Quantity::GroupSize:
    return Size;
  case Quantity::Remainder:
    return {0, AllFull ? 0 : Size.Max - 1};
  case Quantity::BlockCount:
    // The count leaves out a partial last group, so it can be zero.
    return {AllFull ? Groups.Min : Groups.Min - 1, Groups.Max};
  case Quantity::GridSize:
    // With clusters these bytes of the packet hold something else.
    if (mayUseClusters())
      return {};
    return {saturate32(uint64_t{Groups.Min - 1} * Size.Min + (AllFull ? Size.Min : 1)),
            saturate32(uint64_t{Groups.Max} * Size.Max)};
  case Quantity::GridDims:
    return {1, NumDims};
  }
  llvm_unreachable("every quantity has a range");
}

Interval LaunchValues::rangeOf(IdRead Id) const {
  const Interval Count =
      Id.Level == IdRead::WorkItem ? Bounds.Shape[Id.Dim] : groupsLaunched(Id.Dim);
  return {0, Count.Max == MaxU32 ? MaxU32 : Count.Max - 1};
}

// The slice is a sum of parts in disjoint bits, so its least value has each part at its least.
ConstantRange LaunchValues::rangeOf(const AbiSlice &Slice) const {
  APInt Min(Slice.Size * 8, 0);
  APInt Max(Slice.Size * 8, 0);
  for (unsigned Done = 0; Done < Slice.Size;) {
    const int64_t Offset = Slice.Offset + Done;
    ConstantRange Part = ConstantRange::getFull(8);
    if (const AbiField *Field = Layout.fieldAt(Slice.Block, Offset)) {
      const Interval Whole = rangeOf(Field->What, Field->Dim);
      const unsigned Shift = (Offset - Field->Offset) * 8;
      const unsigned Bytes = std::min<int64_t>(Field->end() - Offset, Slice.Size - Done);
      Part = toConstantRange({Whole.Min >> Shift, Whole.Max >> Shift}, 64).truncate(Bytes * 8);
    }
    Min.insertBits(Part.getUnsignedMin(), Done * 8);
    Max.insertBits(Part.getUnsignedMax(), Done * 8);
    Done += Part.getBitWidth() / 8;
  }
  return ConstantRange::getNonEmpty(Min, Max + 1);
}

} // namespace gridfold
