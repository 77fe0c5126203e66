#include "gridfold/Variants/RangeUses.h"

#include "gridfold/Analysis/LaunchValues.h"
#include "gridfold/Launch/GuardKind.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gridfold {

namespace {

bool passesValueOn(const Instruction &I) {
  return isa<CastInst, PHINode, SelectInst, FreezeInst, MinMaxIntrinsic>(I)
             ? I.getType()->isIntegerTy()
             : I.isIntDivRem() || I.isShift() ||
                   is_contained({Instruction::Add, Instruction::Sub, Instruction::Mul},
                                I.getOpcode());
}

/// A size, a pitch or an offset reaches an address, a division or a test against an index. A seed
/// or a mask is mixed bit by bit, and may have any value.
bool looksLikeSize(const Value &A) {
  if (any_of(A.users(), [](const User *U) {
        return cast<Instruction>(U)->isBitwiseLogicOp() && !isa<Constant>(U->getOperand(1));
      }))
    return false;
  SmallSetVector<const Value *, 16> Reached;
  Reached.insert(&A);
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    for (const User *U : Reached[Next]->users()) {
      const auto &I = *cast<Instruction>(U);
      const auto *Test = dyn_cast<ICmpInst>(&I);
      if (isa<GetElementPtrInst>(I) || I.isIntDivRem() ||
          (Test && Test->isRelational() && !isa<Constant>(I.getOperand(1))))
        return true;
      if (passesValueOn(I))
        Reached.insert(&I);
    }
  }
  return false;
}

/// A structure also holds the origins of arrays, which are added and are often negative.
bool scalesOrLimits(const Value &Field) {
  return any_of(Field.users(), [](const User *U) {
    const auto &I = *cast<Instruction>(U);
    return isa<CastInst, FreezeInst>(I)
               ? scalesOrLimits(I)
               : I.isIntDivRem() || I.getOpcode() == Instruction::Mul || isa<ICmpInst>(I);
  });
}

} // namespace

RangeUses findRangeUses(const Function &Kernel) {
  RangeUses Uses;
  for (const Argument &A : Kernel.args()) {
    if (A.use_empty())
      Uses.Unused.push_back(A.getArgNo());
    else if ((A.getType()->isIntegerTy(32) || A.getType()->isIntegerTy(64)) && looksLikeSize(A))
      Uses.Sizes.push_back({A.getArgNo(), A.getType()->getIntegerBitWidth() / 8});
  }
  for (const Instruction &I : instructions(Kernel)) {
    if (const std::optional<ArgumentFact> Read = fieldReadBy(I)) {
      // An address is another in each run.
      if (!I.getType()->isPtrOrPtrVectorTy())
        Uses.Fields.push_back(*Read);
      if ((I.getType()->isIntegerTy(32) || I.getType()->isIntegerTy(64)) && looksLikeSize(I) &&
          scalesOrLimits(I))
        Uses.Sizes.push_back(*Read);
    } else if (const std::optional<IdRead> Id = LaunchValues::idOf(&I))
      Uses.Dimensions = std::max<uint64_t>(Uses.Dimensions, Id->Dim + 1);
    else if (isa<CallBase>(I) && !isa<IntrinsicInst>(I))
      Uses.Dimensions = NumDims;
  }
  return Uses;
}

} // namespace gridfold
