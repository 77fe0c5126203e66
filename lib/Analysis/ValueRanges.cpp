#include "gridfold/Analysis/ValueRanges.h"

#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/Compat/LLVM.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LazyValueInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;

namespace gridfold {
namespace {

/// Only needed where there is a loop.
struct LoopAnalyses {
  LoopAnalyses(Function &F, AssumptionCache &Assumptions, DominatorTree &Dominators,
               LoopInfo &Loops)
      : LibraryImpl(compat::tripleOf(*F.getParent())), Library(LibraryImpl),
        Evolution(F, Library, Assumptions, Dominators, Loops) {}
  TargetLibraryInfoImpl LibraryImpl;
  TargetLibraryInfo Library;
  ScalarEvolution Evolution;
};

/// Appends the values that \p V chooses among, if it does nothing but choose.
bool addChoices(const Value *V, SmallSetVector<const Value *, 8> &Choices) {
  if (const auto *Select = dyn_cast<SelectInst>(V)) {
    Choices.insert(Select->getTrueValue());
    Choices.insert(Select->getFalseValue());
    return true;
  }
  if (const auto *Phi = dyn_cast<PHINode>(V)) {
    compat::insertAll(Choices, Phi->incoming_values());
    return true;
  }
  const auto *Parameter = dyn_cast<Argument>(V);
  if (!Parameter || !Parameter->getParent()->hasLocalLinkage() || isKernel(*Parameter->getParent()))
    return false;
  for (const Use &U : Parameter->getParent()->uses()) {
    const auto *Call = dyn_cast<CallBase>(U.getUser());
    if (!Call || !Call->isCallee(&U) || !Call->getCalledFunction())
      return false;
    Choices.insert(Call->getArgOperand(Parameter->getArgNo()));
  }
  return true;
}

/// The constants that \p V chooses among. A range would also hold the values between them.
std::optional<SmallVector<int64_t>> listConstants(const Value *V, unsigned Limit) {
  const bool IsZeroExtended = isa<ZExtInst>(V);
  if (isa<ZExtInst, SExtInst>(V))
    V = cast<CastInst>(V)->getOperand(0);
  SmallVector<int64_t> Values;
  SmallSetVector<const Value *, 8> Choices;
  Choices.insert(V);
  for (size_t Next = 0; Next < Choices.size(); ++Next) {
    if (const auto *C = dyn_cast<ConstantInt>(Choices[Next]))
      Values.push_back(IsZeroExtended ? static_cast<int64_t>(C->getZExtValue())
                                      : C->getSExtValue());
    else if (!addChoices(Choices[Next], Choices) || Choices.size() > Limit)
      return std::nullopt;
  }
  return Values.empty() ? std::nullopt : std::optional(Values);
}

/// What the test in \p Branch says of \p V on the way to \p To. Within a loop, older versions of
/// LLVM's own analysis forget the range of the argument that it is compared with.
ConstantRange allowedOnEdge(const Value &V, const Instruction &Branch, const BasicBlock &To) {
  const auto *Test = dyn_cast_or_null<ICmpInst>(compat::branchCondition(Branch));
  if (!Test || Test->getOperand(0) != &V || Branch.getSuccessor(0) == Branch.getSuccessor(1))
    return ConstantRange::getFull(V.getType()->getIntegerBitWidth());
  return ConstantRange::makeAllowedICmpRegion(
      Branch.getSuccessor(0) == &To ? Test->getPredicate() : Test->getInversePredicate(),
      compat::evidentRange(*Test->getOperand(1), Branch.getDataLayout()));
}

} // namespace

struct ValueRanges::Analyses {
  explicit Analyses(Function &F)
      : F(F), Assumptions(F), Dominators(F), Loops(Dominators),
        Lazy(&Assumptions, &F.getDataLayout()) {
    if (!Loops.empty())
      ForLoops.emplace(F, Assumptions, Dominators, Loops);
  }
  Function &F;
  AssumptionCache Assumptions;
  DominatorTree Dominators;
  LoopInfo Loops;
  LazyValueInfo Lazy;
  std::optional<LoopAnalyses> ForLoops;
};

ValueRanges::ValueRanges() = default;
ValueRanges::~ValueRanges() = default;

ValueRanges::Analyses &ValueRanges::analysesOf(Function &F) {
  if (!Current || &Current->F != &F)
    Current = std::make_unique<Analyses>(F);
  return *Current;
}

ConstantRange ValueRanges::rangeAt(Value &V, Instruction &At) {
  Analyses &A = analysesOf(*At.getFunction());
  if (!A.Dominators.isReachableFromEntry(At.getParent()))
    return ConstantRange::getFull(V.getType()->getIntegerBitWidth());
  ConstantRange Range = A.Lazy.getConstantRange(&V, &At, /*UndefAllowed=*/false);
  if (isa<Argument>(V))
    Range = Range.intersectWith(compat::evidentRange(V, At.getDataLayout()));
  if (A.ForLoops && isa<PHINode>(V)) {
    const SCEV *Steps = A.ForLoops->Evolution.getSCEV(&V);
    Range =
        Range.intersectWith(A.ForLoops->Evolution.getSignedRange(Steps), ConstantRange::Unsigned)
            .intersectWith(A.ForLoops->Evolution.getUnsignedRange(Steps), ConstantRange::Unsigned);
  }
  return Range;
}

ConstantRange ValueRanges::rangeAt(const Use &U) {
  if (const auto *C = dyn_cast<ConstantInt>(U.get()))
    return {C->getValue()};
  auto *User = cast<Instruction>(U.getUser());
  if (!analysesOf(*User->getFunction()).Dominators.isReachableFromEntry(User->getParent()))
    return ConstantRange::getFull(U->getType()->getIntegerBitWidth());

  // The value need not be available in a phi's own block.
  if (auto *Phi = dyn_cast<PHINode>(User))
    return Current->Lazy.getConstantRangeOnEdge(U.get(), Phi->getIncomingBlock(U), Phi->getParent())
        .intersectWith(
            allowedOnEdge(*U, *Phi->getIncomingBlock(U)->getTerminator(), *Phi->getParent()));
  ConstantRange Range = Current->Lazy.getConstantRangeAtUse(U, /*UndefAllowed=*/false)
                            .intersectWith(compat::evidentRange(*U, User->getDataLayout()));
  if (std::optional<LoopAnalyses> &ForLoops = Current->ForLoops)
    Range = Range.intersectWith(
        ForLoops->Evolution.getUnsignedRange(ForLoops->Evolution.getSCEV(U.get())));
  return Range;
}

std::optional<SmallVector<int64_t>> ValueRanges::enumerate(const Use &U, unsigned Limit) {
  if (U->getType()->getIntegerBitWidth() > 64)
    return std::nullopt;
  if (std::optional<SmallVector<int64_t>> Constants = listConstants(U.get(), Limit))
    return Constants;

  const KnownBits Known =
      computeKnownBits(U.get(), cast<Instruction>(U.getUser())->getDataLayout());
  if (Known.hasConflict())
    return std::nullopt;
  const ConstantRange Range =
      rangeAt(U).intersectWith(ConstantRange::fromKnownBits(Known, /*IsSigned=*/false));
  if (Range.isFullSet() || Range.isSizeLargerThan(Limit))
    return std::nullopt;
  SmallVector<int64_t> Values;
  for (APInt V = Range.getLower(); V != Range.getUpper(); ++V)
    if (!V.intersects(Known.Zero) && Known.One.isSubsetOf(V))
      Values.push_back(V.getSExtValue());
  return Values;
}

} // namespace gridfold
