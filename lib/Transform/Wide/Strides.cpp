/// \file
/// Soundness: sums, products by constants and truncations keep strides in arithmetic that wraps.
/// An extension keeps one if nothing wraps between the neighbours, or none is negative, and a shift
/// to the right then divides one whose low bits it does not reach. The other rules start from
/// consecutive numbers whose first is a multiple of their count K. Those differ only in their low
/// bits, and no multiple of K lies between two of them. So they have one quotient by any such
/// multiple, if they are not negative, and consecutive remainders.
#include "Strides.h"

#include "../Magnitudes.h"
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Launch/GuardKind.h"
#include "gridfold/Transform/Veil.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gridfold {
namespace {

/// Sixteen such steps are far from 2^31.
constexpr int64_t MaxStride = 1 << 20;
constexpr unsigned MaxSteps = 64;
constexpr unsigned MaxDepth = 6;

using Offsets = decltype(compat::parameterOf<2>(&GetElementPtrInst::collectOffset));

/// Each variable index with its scale.
std::optional<Offsets> offsetsOf(const GetElementPtrInst &Address) {
  const unsigned Bits = Address.getDataLayout().getIndexTypeSizeInBits(Address.getType());
  Offsets Indices;
  APInt Constant(Bits, 0);
  if (!Address.collectOffset(Address.getDataLayout(), Bits, Indices, Constant) ||
      any_of(Indices, [&](const auto &Each) {
        return !Each.first->getType()->isIntegerTy(Bits) || Each.second.abs().ugt(INT32_MAX);
      }))
    return std::nullopt;
  return Indices;
}

/// The constant by which \p V multiplies its first operand.
std::optional<int64_t> factorOf(const Value *V) {
  const APInt *C = nullptr;
  if (match(V, m_Mul(m_Value(), m_APInt(C))) && C->abs().ule(INT32_MAX))
    return C->getSExtValue();
  if (match(V, m_Shl(m_Value(), m_APInt(C))) && C->ult(31))
    return int64_t{1} << C->getZExtValue();
  return std::nullopt;
}

/// The constant by which \p V divides its first operand, rounding down.
std::optional<int64_t> divisorOf(const Value *V) {
  const APInt *C = nullptr;
  if (match(V, m_Shr(m_Value(), m_APInt(C))) && C->ult(Log2_64(MaxStride)))
    return int64_t{1} << C->getZExtValue();
  return std::nullopt;
}

/// What a number must be a multiple of, for its product with \p Factor to be one of \p Of.
uint64_t restOf(uint64_t Of, int64_t Factor) {
  return Of >> std::min(countr_zero(static_cast<uint64_t>(Factor)), countr_zero(Of));
}

bool isSum(const Value *V) {
  return match(V, m_CombineOr(m_AddLike(m_Value(), m_Value()), m_Sub(m_Value(), m_Value())));
}

bool keepsLowBits(const Value *V) {
  return isa<ZExtInst, SExtInst, TruncInst, FreezeInst>(V) || isVeil(*V);
}

/// The values among which a phi or a select chooses.
SmallVector<Value *> armsOf(Value *V) {
  if (!isa<PHINode, SelectInst>(V))
    return {};
  return to_vector_of<Value *>(drop_begin(cast<User>(V)->operand_values(), isa<SelectInst>(V)));
}

HostValue dividesOnHost(const HostValue &V, uint64_t Of) {
  const HostValue Mask{HostValue::Constant, V.Bits, Of - 1};
  return {HostValue::AtMost,
          V.Bits,
          0,
          0,
          {{HostValue::Binary, V.Bits, Instruction::And, 0, {V, Mask}}}};
}

} // namespace

const HostValue *Strides::onHost(Value *V) const {
  if (!N.Host)
    return nullptr;
  const auto It = N.Host->Uniform.find(isVeil(*V) ? cast<User>(V)->getOperand(0) : V);
  return It == N.Host->Uniform.end() ? nullptr : &It->second;
}

Spread Strides::compute(Instruction &I) {
  if (const auto Id = isa<CallInst>(I) ? LaunchValues::idOf(&I) : std::nullopt)
    return Id->Level == IdRead::WorkItem ? Spread{Id->Dim == 0 ? 1 : 0}
                                         : Spread{0, Id->Dim != 0 || Wide.Blocks == 1};
  Spread All{0, true};
  for (const Value *Operand : I.operand_values())
    All = All.join(of(Operand));
  if (All.isShared())
    return All;
  if (!(I.getType()->isPointerTy() || I.getType()->isIntegerTy(32) ||
        I.getType()->isIntegerTy(64)) ||
      any_of(I.operand_values(), [&](const Value *V) { return !of(V).Stride; }))
    return {};
  const std::optional<int64_t> Stride = strideOf(I);
  return {Stride && std::abs(*Stride) <= MaxStride ? Stride : std::nullopt};
}

std::optional<int64_t> Strides::strideOf(Instruction &I) {
  const auto Operand = [&](unsigned Index) { return of(I.getOperand(Index)).Stride.value_or(0); };
  if (isSum(&I))
    return Operand(0) + (I.getOpcode() == Instruction::Sub ? -Operand(1) : Operand(1));
  if (const std::optional<int64_t> Factor = factorOf(&I))
    return Operand(0) * *Factor;
  if (match(&I, m_Not(m_Value())))
    return -Operand(0);
  if (isa<SelectInst>(I))
    return of(I.getOperand(1)).join(of(I.getOperand(2))).Stride;
  if (isa<ZExtInst, SExtInst>(I))
    return (isa<ZExtInst>(I) && I.hasNonNeg()) || neverWraps(I.getOperand(0), isa<SExtInst>(I), I)
               ? std::optional(Operand(0))
               : std::nullopt;
  if (keepsLowBits(&I) || (isa<AddrSpaceCastInst>(I) &&
                           I.getDataLayout().getPointerTypeSize(I.getType()) ==
                               I.getDataLayout().getPointerTypeSize(I.getOperand(0)->getType())))
    return Operand(0);
  if (const auto *Address = dyn_cast<GetElementPtrInst>(&I)) {
    const std::optional<Offsets> Indices = offsetsOf(*Address);
    int64_t Sum = Operand(0);
    for (const auto &[Index, Scale] : Indices.value_or(Offsets()))
      Sum += of(Index).Stride.value_or(0) * Scale.getSExtValue();
    return Indices ? std::optional(Sum) : std::nullopt;
  }
  if (const std::optional<int64_t> Divisor = divisorOf(&I); Divisor && Operand(0) % *Divisor == 0)
    return neverWraps(I.getOperand(0), I.getOpcode() == Instruction::AShr, I)
               ? std::optional(Operand(0) / *Divisor)
               : std::nullopt;
  const unsigned Moving = I.isCommutative() && Operand(0) == 0 ? 1 : 0;
  if (!isa<BinaryOperator>(I) || Operand(Moving) != 1 || Operand(1 - Moving) != 0)
    return std::nullopt;
  const size_t Before = Needs.size();
  const std::optional<int64_t> Stride = strideOfBits(I, I.getOperand(1 - Moving));
  if (Stride && isMultiple(I.getOperand(Moving), Wide.Factor))
    return Stride;
  Needs.resize(Before);
  return std::nullopt;
}

/// If the operand that is not \p Shared is consecutive and aligned. What the host is asked about a
/// mask is a guess from its form.
std::optional<int64_t> Strides::strideOfBits(Instruction &I, Value *Shared) {
  const auto If = [](bool Holds, int64_t Stride) {
    return Holds ? std::optional(Stride) : std::nullopt;
  };
  if (I.isIntDivRem()) {
    const bool IsSigned = is_contained({Instruction::SDiv, Instruction::SRem}, I.getOpcode());
    return If((!IsSigned || N.rangeAt(I.getOperand(0), I).isAllNonNegative()) &&
                  isMultiple(Shared, Wide.Factor),
              is_contained({Instruction::URem, Instruction::SRem}, I.getOpcode()) ? 1 : 0);
  }
  const unsigned LowBits = Log2_64(Wide.Factor);
  if (match(&I, m_Shr(m_Value(), m_Value())))
    return If(isWithin(Shared, LowBits, I.getType()->getIntegerBitWidth() - 1), 0);
  if (!I.isBitwiseLogicOp())
    return std::nullopt;
  if (I.getOpcode() != Instruction::And)
    return If(isMultiple(Shared, Wide.Factor), 1);
  const APInt *C = nullptr;
  Value *Above = nullptr;
  if (match(Shared, m_APInt(C)) && C->countr_one() >= LowBits)
    return 1;
  if (match(Shared, m_CombineOr(m_Add(m_Value(Above), m_AllOnes()), m_Not(m_Value(Above)))))
    return If(isMultiple(Above, Wide.Factor), 1);
  return If(!isa<Argument, LoadInst>(Shared) && isMultiple(Shared, Wide.Factor), 0);
}

bool Strides::isWithin(Value *V, int64_t Least, int64_t Most) {
  if (const auto *C = dyn_cast<ConstantInt>(V))
    return C->getValue().sge(Least) && C->getValue().sle(Most);
  const HostValue *Own = onHost(V);
  if (!Own || Own->Bits < 32)
    return false;
  const HostValue Start{HostValue::Constant, Own->Bits, Least & maxUIntN(Own->Bits)};
  Needs.push_back({HostValue::AtMost,
                   Own->Bits,
                   static_cast<uint64_t>(Most - Least),
                   0,
                   {{HostValue::Binary, Own->Bits, Instruction::Sub, 0, {*Own, Start}}}});
  return true;
}

bool Strides::isLinear(Value *V, unsigned Depth) const {
  if (of(V).Stride)
    return true;
  auto &I = cast<Instruction>(*V);
  const bool Scales = match(V, m_Mul(m_Value(), m_Value())) &&
                      any_of(I.operand_values(), [&](Value *Part) { return of(Part).isShared(); });
  return Depth < 2 * MaxDepth &&
         (Scales || factorOf(V) || isSum(V) ||
          isa<GetElementPtrInst, AddrSpaceCastInst, ZExtInst, SExtInst>(V)) &&
         V->getType()->getScalarSizeInBits() != 1 &&
         all_of(I.operand_values(), [&](Value *Part) { return isLinear(Part, Depth + 1); });
}

// No multiple of their count lies above the first of the neighbours and at or below the last.
bool Strides::makeShared(Value *Condition, unsigned Depth) {
  if (of(Condition).isShared())
    return true;
  auto &I = cast<Instruction>(*Condition);
  bool IsShared =
      Depth < MaxDepth && match(&I, m_CombineOr(m_LogicalOp(), m_Not(m_Value()))) &&
      all_of(I.operand_values(), [&](Value *Part) { return makeShared(Part, Depth + 1); });
  if (const auto *Compare = dyn_cast<ICmpInst>(&I); Compare && Compare->isRelational()) {
    const bool IsSwapped = of(I.getOperand(0)).isShared();
    Value *Index = I.getOperand(IsSwapped ? 1 : 0);
    Value *Bound = I.getOperand(IsSwapped ? 0 : 1);
    const auto Holds = IsSwapped ? Compare->getSwappedPredicate() : Compare->getPredicate();
    const APInt *C = nullptr;
    IsShared = Index->getType()->isIntegerTy() && of(Index).Stride == 1 && of(Bound).isShared() &&
               isMultiple(Index, Wide.Factor) &&
               (ICmpInst::isLT(Holds) || ICmpInst::isGE(Holds)
                    ? isMultiple(Bound, Wide.Factor)
                    : match(Bound, m_APInt(C)) && (*C + 1).urem(Wide.Factor) == 0);
  }
  if (IsShared)
    Known[&I] = {0};
  return IsShared;
}

bool Strides::neverWraps(Value *V, bool IsSigned, Instruction &At) {
  const auto Step = static_cast<uint64_t>(of(V).Stride.value_or(0));
  Open.clear();
  StepsLeft = MaxSteps;
  return hasExactSteps(V, IsSigned, At) ||
         (isPowerOf2_64(Step) && isMultiple(V, Step * Wide.Factor));
}

// A flag is false only where the value is poison. Then no neighbour uses it, or the flag is gone:
// see Promises.cpp. Numbers that lie within half of their range differ by their steps.
bool Strides::hasExactSteps(Value *V, bool IsSigned, Instruction &At, unsigned Depth) {
  if (!of(V).moves())
    return of(V).isShared();
  const ConstantRange Range = N.rangeAt(V, At);
  if (Range.isAllNonNegative() || (IsSigned && Range.getMinSignedBits() < Range.getBitWidth()) ||
      (isa<PHINode>(V) && !Open.try_emplace(V).second))
    return true;
  auto &I = cast<Instruction>(*V);
  const bool HasFlag =
      isa<OverflowingBinaryOperator>(I) && !isa<TruncInst>(I)
          ? (IsSigned ? I.hasNoSignedWrap() : I.hasNoUnsignedWrap() && factorOf(V).value_or(1) > 0)
          : isSum(V) || match(V, m_Not(m_Value())) || (IsSigned && isa<SExtInst>(I));
  if (Depth == MaxDepth || !(HasFlag || isa<PHINode, SelectInst>(I)))
    return false;
  // What holds at At need not hold for a value of an earlier pass.
  return all_of(drop_begin(I.operands(), isa<SelectInst>(I)), [&](Use &Operand) {
    auto *Phi = dyn_cast<PHINode>(&I);
    return hasExactSteps(Operand, IsSigned, Phi ? Phi->getIncomingBlock(Operand)->back() : At,
                         Depth + 1);
  });
}

bool Strides::isMultiple(Value *V, uint64_t Of) {
  Open.clear();
  StepsLeft = MaxSteps;
  Conditions More;
  if (!proveMultiple(V, Of, More))
    return askMultiple(V, Of, Needs);
  append_range(Needs, More);
  return true;
}

bool Strides::askMultiple(Value *V, uint64_t Of, Conditions &Into) const {
  const HostValue *Own = onHost(V);
  if (Own && Own->Bits >= 32)
    Into.push_back(dividesOnHost(*Own, Of));
  return Own && Own->Bits >= 32;
}

// It asks the host only about arguments and sizes, so that its conditions can all hold at once.
bool Strides::proveMultiple(Value *V, uint64_t Of, Conditions &Into) {
  if (Of == 1 || computeKnownBits(V, N.F.getDataLayout()).countMinTrailingZeros() >= Log2_64(Of))
    return true;
  if (StepsLeft == 0 || isa<Constant>(V))
    return false;
  --StepsLeft;
  if (const auto Id = isa<CallInst>(V) ? LaunchValues::idOf(V) : std::nullopt)
    return Id == IdRead{IdRead::WorkItem, 0} && Of <= Wide.Factor;
  if (isa<Argument, LoadInst>(V))
    return askMultiple(V, Of, Into);
  auto &I = cast<Instruction>(*V);
  const auto Holds = [&](Value *Part) { return proveMultiple(Part, Of, Into); };
  if (const std::optional<int64_t> Factor = factorOf(V))
    return proveMultiple(I.getOperand(0), restOf(Of, *Factor), Into);
  if (const std::optional<int64_t> Divisor = divisorOf(V);
      Divisor && of(V).moves() && Of * *Divisor <= MaxStride)
    return proveMultiple(I.getOperand(0), Of * *Divisor, Into);
  if (keepsLowBits(V))
    return I.getOperand(0)->getType()->getScalarSizeInBits() >= 32 && Holds(I.getOperand(0));
  if (I.getOpcode() == Instruction::And)
    return Holds(I.getOperand(of(I.getOperand(1)).moves() ? 1 : 0));
  if (isSum(V) || I.isBitwiseLogicOp() || match(V, m_IRem(m_Value(), m_Value())))
    return Holds(I.getOperand(0)) && Holds(I.getOperand(1));
  if (I.getOpcode() == Instruction::Mul) {
    std::optional<Conditions> Fewest;
    for (Value *Part : I.operand_values())
      if (Conditions Own; proveMultiple(Part, Of, Own) && (!Fewest || Own.size() < Fewest->size()))
        Fewest = Own;
    append_range(Into, Fewest.value_or(Conditions()));
    return Fewest.has_value();
  }
  // By induction over the passes of its loop.
  if (const auto [It, IsNew] = Open.try_emplace(V, Of); !IsNew)
    return It->second >= Of;
  const bool Result = !armsOf(V).empty() && all_of(armsOf(V), Holds);
  Open.erase(V);
  return Result;
}

Conditions Strides::alignmentOf(Value *Address, uint64_t Bytes) {
  Conditions Wanted;
  Open.clear();
  StepsLeft = MaxSteps;
  alignTerms(Address, Bytes, Wanted);
  return Wanted;
}

void Strides::alignTerms(Value *V, uint64_t Of, Conditions &Into) {
  if (Of == 1 || StepsLeft == 0 || isa<Constant>(V) || Open.contains(V))
    return;
  --StepsLeft;
  auto *I = dyn_cast<Instruction>(V);
  if (const auto *Address = dyn_cast<GetElementPtrInst>(V)) {
    alignTerms(I->getOperand(0), Of, Into);
    for (const auto &[Index, Scale] : offsetsOf(*Address).value_or(Offsets()))
      alignTerms(Index, restOf(Of, Scale.getSExtValue()), Into);
  } else if (const std::optional<int64_t> Factor = factorOf(V)) {
    alignTerms(I->getOperand(0), restOf(Of, *Factor), Into);
  } else if (keepsLowBits(V) || isa<AddrSpaceCastInst>(V)) {
    alignTerms(I->getOperand(0), Of, Into);
  } else if (isSum(V) || isa<PHINode, SelectInst>(V)) {
    // A loop's counter that all neighbours share takes every value, whatever its start.
    if (isa<PHINode>(V) && !of(V).moves())
      return;
    Open[V] = 0;
    // The edge to which an index is clamped is left to the slow path.
    for (Value *Part : drop_begin(I->operand_values(), isa<SelectInst>(V)))
      if (!isa<SelectInst>(V) || of(Part).Stride == of(V).Stride)
        alignTerms(Part, Of, Into);
    Open.erase(V);
  } else if (!V->getType()->isPointerTy()) {
    if (Conditions Own; proveMultiple(V, Of, Own))
      append_range(Into, Own);
  } else if (const auto *Base = dyn_cast<Argument>(V); Base && !Base->hasByRefAttr()) {
    Into.push_back(dividesOnHost({HostValue::Argument, 64, Base->getArgNo()}, Of));
  } else if (const std::optional<ArgumentFact> Field = fieldReadBy(*V)) {
    Into.push_back(
        dividesOnHost({HostValue::Argument, 64, Field->Index, Field->Field.value_or(0)}, Of));
  }
}

} // namespace gridfold
