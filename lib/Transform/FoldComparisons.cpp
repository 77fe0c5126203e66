/// \file
/// Comparisons and clamps whose outcome the launch decides.

#include "Folder.h"
#include "gridfold/Analysis/ValueRanges.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gridfold {
namespace {

/// True if \p V is G - id * S: the work-items from the start of this group to the end of the grid.
bool isRestOfGrid(const Value *V, unsigned Dim, const LaunchValues &Values) {
  auto IsGroupId = [&](const Value *Id) {
    return LaunchValues::idOf(Id) == IdRead{IdRead::WorkGroup, Dim};
  };
  match(V, m_ZExt(m_Value(V)));
  const Value *Grid = nullptr;
  const Value *Other = nullptr;
  if (match(V, m_Sub(m_Value(Grid), m_Value(Other))))
    return Values.is(Grid, Quantity::GridSize, Dim) &&
           Values.isTimesGroupSize(Other, Dim, IsGroupId);
  // InstCombine writes G + id * -S once S is a constant.
  const APInt *Factor = nullptr;
  const Interval Size = Values.bounds().Shape[Dim];
  return match(V, m_c_Add(m_Mul(m_Value(Other), m_APInt(Factor)), m_Value(Grid))) &&
         Size.isExact() && -*Factor == Size.Min && IsGroupId(Other) &&
         Values.is(Grid, Quantity::GridSize, Dim);
}

/// What is always true of A and B, in that order.
///
/// Soundness: a work-item id and a remainder are below the nominal size. A group's id is at most
/// the count of full groups, and equals it only in a partial group. In a uniform launch there is
/// none, so every group has at least S work-items from its start to the end of the grid.
std::optional<KnownOrder> knownOrder(const Value *A, const Value *B, const LaunchValues &Values) {
  if (!A->getType()->isIntegerTy())
    return std::nullopt;
  const bool Uniform = Values.bounds().Uniform;
  for (unsigned Dim = 0; Dim < NumDims; ++Dim) {
    // The order holds for signed comparisons too if the larger value stays clear of the sign bit.
    auto Order = [&](CmpInst::Predicate Unsigned, Quantity Larger) {
      return KnownOrder{
          Unsigned, isIntN(A->getType()->getIntegerBitWidth(), Values.rangeOf(Larger, Dim).Max)};
    };
    const std::optional<IdRead> Id = LaunchValues::idOf(A);
    if ((Id == IdRead{IdRead::WorkItem, Dim} || Values.is(A, Quantity::Remainder, Dim)) &&
        Values.is(B, Quantity::GroupSize, Dim))
      return Order(CmpInst::ICMP_ULT, Quantity::GroupSize);
    if (Id == IdRead{IdRead::WorkGroup, Dim} && Values.is(B, Quantity::BlockCount, Dim))
      return Order(Uniform ? CmpInst::ICMP_ULT : CmpInst::ICMP_ULE, Quantity::BlockCount);
    if (Uniform && Values.isGroupSize(A, Dim) && isRestOfGrid(B, Dim, Values))
      return Order(CmpInst::ICMP_ULE, Quantity::GridSize);
  }
  return std::nullopt;
}

std::optional<bool> outcome(CmpInst::Predicate Test, const Value *A, const Value *B,
                            const LaunchValues &Values) {
  // With `samesign` the test may be poison where we give a value, which is a refinement.
  if (std::optional<KnownOrder> Known = knownOrder(A, B, Values))
    return Known->decides(Test);
  if (std::optional<KnownOrder> Known = knownOrder(B, A, Values))
    return Known->decides(ICmpInst::getSwappedPredicate(Test));
  return std::nullopt;
}

/// The operand that a minimum always gives, in its intrinsic or its select form.
Value *smallerOperand(Instruction &I, const LaunchValues &Values) {
  Value *A = nullptr;
  Value *B = nullptr;
  const bool IsUnsigned = match(&I, m_UMin(m_Value(A), m_Value(B)));
  if (!IsUnsigned && !match(&I, m_SMin(m_Value(A), m_Value(B))))
    return nullptr;
  const CmpInst::Predicate AtMost = IsUnsigned ? CmpInst::ICMP_ULE : CmpInst::ICMP_SLE;
  if (outcome(AtMost, A, B, Values) == true)
    return A;
  return outcome(AtMost, B, A, Values) == true ? B : nullptr;
}

/// The comparisons that depend on an id or on a loaded size.
SmallVector<ICmpInst *> dependentComparisons(Folder &Fold) {
  SmallSetVector<Instruction *, 16> Dependent;
  for (Instruction &I : instructions(Fold.function()))
    if (LaunchValues::idOf(&I) || Fold.values().addressOf(&I))
      Dependent.insert(&I);
  SmallVector<ICmpInst *> Comparisons;
  for (size_t Next = 0; Next < Dependent.size(); ++Next) {
    auto *Compare = dyn_cast<ICmpInst>(Dependent[Next]);
    if (Compare && Compare->getOperand(0)->getType()->isIntegerTy())
      Comparisons.push_back(Compare);
    for (User *U : Dependent[Next]->users())
      if (U->getType()->isIntOrIntVectorTy())
        Dependent.insert(cast<Instruction>(U));
  }
  return Comparisons;
}

} // namespace

std::optional<bool> KnownOrder::decides(CmpInst::Predicate Test) const {
  if (CmpInst::isSigned(Test) && !HaveSameSign)
    return std::nullopt;
  // Against 1, these stand for a first value that is less, equal and greater.
  std::optional<bool> Outcome;
  for (const APInt &A : {APInt(8, 0), APInt(8, 1), APInt(8, 2)}) {
    const bool Result = ICmpInst::compare(A, APInt(8, 1), Test);
    if (ICmpInst::compare(A, APInt(8, 1), Unsigned) && std::exchange(Outcome, Result) == !Result)
      return std::nullopt;
  }
  return Outcome;
}

void foldOrderings(Folder &Fold) {
  for (Instruction &I : instructions(Fold.function())) {
    if (auto *Compare = dyn_cast<ICmpInst>(&I)) {
      if (std::optional<bool> Result =
              outcome(Compare->getPredicate(), I.getOperand(0), I.getOperand(1), Fold.values()))
        Fold.replace(I, ConstantInt::getBool(I.getType(), *Result), "KnownOrder");
    } else if (Value *Smaller = smallerOperand(I, Fold.values())) {
      Fold.replace(I, Smaller, "PartialGroupClamp");
    }
  }
}

// Soundness: each operand lies in the range that LLVM's analyses derive from the ranges that the
// other rules gave. A comparison is replaced only if it has one outcome for all such pairs.
void foldComparisonsByRange(Folder &Fold) {
  SmallVector<std::pair<ICmpInst *, bool>> Decided;
  {
    ValueRanges Ranges;
    auto RangeOf = [&](const Use &U) {
      ConstantRange Range = Ranges.rangeAt(U);
      if (const std::optional<AbiSlice> Slice = Fold.values().sliceOf(U.get()))
        Range = Range.intersectWith(Fold.values().rangeOf(*Slice).zextOrTrunc(Range.getBitWidth()));
      return Range;
    };
    for (ICmpInst *Compare : dependentComparisons(Fold)) {
      const ConstantRange A = RangeOf(Compare->getOperandUse(0));
      const ConstantRange B = RangeOf(Compare->getOperandUse(1));
      const bool AlwaysTrue = A.icmp(Compare->getPredicate(), B);
      if (AlwaysTrue != A.icmp(Compare->getInversePredicate(), B))
        Decided.emplace_back(Compare, AlwaysTrue);
    }
  }
  for (auto [Compare, Result] : Decided)
    Fold.replace(*Compare, ConstantInt::getBool(Compare->getType(), Result), "ComparisonByRange");
}

} // namespace gridfold
