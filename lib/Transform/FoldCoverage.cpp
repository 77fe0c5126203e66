/// \file
/// Tests against an argument that the grid is known to cover.
///
/// Soundness: the kernel promises that the argument n is at most G, the work-items in x, or equal
/// to it. The rules apply only where groups are uniform and G is at most 2^30. Then n, G, a global
/// id and an id plus G all lie in [0, 2^31), so no cast between 32 bits or more changes them, no
/// sum of them wraps, and signed and unsigned tests agree. Every id is below G.
#include "Folder.h"

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Compat/LLVM.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace gridfold {

using namespace PatternMatch;

namespace {

constexpr uint32_t MaxItems = 1 << 30;

const Value *withoutCasts(const Value *V) {
  for (unsigned Depth = 0; Depth < 4 && isa<ZExtInst, SExtInst, TruncInst>(V); ++Depth) {
    const auto &Cast = *cast<CastInst>(V);
    if (std::min(Cast.getSrcTy()->getScalarSizeInBits(), Cast.getDestTy()->getScalarSizeInBits()) <
        32)
      break;
    V = Cast.getOperand(0);
  }
  return V;
}

Coverage coverageOf(const Value *V) {
  const auto *Parameter = dyn_cast<Argument>(withoutCasts(V));
  return Parameter ? promisedCoverage(*Parameter) : Coverage::None;
}

bool isGrid(const Value *V, const LaunchValues &Values) {
  return Values.isTimesGroupSize(withoutCasts(V), 0, [&](const Value *Count) {
    return Values.is(withoutCasts(Count), Quantity::BlockCount, 0);
  });
}

bool isGlobalId(const Value *V, const LaunchValues &Values) {
  auto IsId = [](IdRead::Kind Level) {
    return
        [=](const Value *Id) { return LaunchValues::idOf(withoutCasts(Id)) == IdRead{Level, 0}; };
  };
  auto AreParts = [&](const Value *Item, const Value *Start) {
    return IsId(IdRead::WorkItem)(Item) &&
           Values.isTimesGroupSize(withoutCasts(Start), 0, IsId(IdRead::WorkGroup));
  };
  const Value *A = nullptr;
  const Value *B = nullptr;
  return match(withoutCasts(V), m_AddLike(m_Value(A), m_Value(B))) &&
         (AreParts(A, B) || AreParts(B, A));
}

/// True if \p Next is a loop's index plus G, the index starts as the global id, and the loop goes
/// round only if \p Test is \p ToRepeat.
bool isSecondStep(const Value *Next, const ICmpInst &Test, bool ToRepeat,
                  const LaunchValues &Values) {
  PHINode *Index = nullptr;
  Value *Start = nullptr;
  Value *Step = nullptr;
  const auto *Sum = dyn_cast<BinaryOperator>(withoutCasts(Next));
  if (!Sum || Sum->getOpcode() != Instruction::Add ||
      !matchSimpleRecurrence(Sum, Index, Start, Step) || !isGlobalId(Start, Values) ||
      !isGrid(Step, Values))
    return false;
  const BasicBlock *Latch = Index->getIncomingBlock(Index->getIncomingValue(0) == Sum ? 0 : 1);
  const Instruction *Branch = Latch->getTerminator();
  return compat::branchCondition(*Branch) == &Test &&
         Branch->getSuccessor(ToRepeat ? 1 : 0) != Index->getParent();
}

} // namespace

// A grid-stride loop's first step leads to id + G >= n, which ends it. So there is no other step.
void foldCoverage(Folder &Fold) {
  const LaunchValues &Values = Fold.values();
  const LaunchBounds &Bounds = Fold.bounds();
  if (!Bounds.Uniform || uint64_t{Bounds.Groups[0].Max} * Bounds.Shape[0].Max > MaxItems ||
      none_of(Fold.function().args(),
              [](const Argument &A) { return promisedCoverage(A) != Coverage::None; }))
    return;
  for (Instruction &I : instructions(Fold.function())) {
    auto *Test = dyn_cast<ICmpInst>(&I);
    for (unsigned Side = 0; Test && Test->getType()->isIntegerTy() && Side < 2; ++Side) {
      const Value *Index = Test->getOperand(Side);
      const Coverage Covered = coverageOf(Test->getOperand(1 - Side));
      auto Outcome = [&](CmpInst::Predicate Known) {
        return KnownOrder{Known, /*HaveSameSign=*/true}.decides(
            Side == 0 ? Test->getPredicate() : Test->getSwappedPredicate());
      };
      const std::optional<bool> Within = Outcome(CmpInst::ICMP_ULT);
      const std::optional<bool> Beyond = Outcome(CmpInst::ICMP_UGE);
      if (Covered == Coverage::Equals && Within && isGlobalId(Index, Values))
        Fold.replace(I, ConstantInt::getBool(I.getType(), *Within), "CoveredBoundsCheck");
      else if (Covered != Coverage::None && Beyond && isSecondStep(Index, *Test, !*Beyond, Values))
        Fold.replace(I, ConstantInt::getBool(I.getType(), *Beyond), "CoveredStrideLoop");
    }
  }
}

} // namespace gridfold
