/// \file
/// Soundness: each of these operations is defined element by element, flags included. The back end
/// does pack narrower numbers and floats, and it has several ways to divide, so those stay as they
/// are. That is why LLVM's scalariser will not do.
#include "gridfold/Transform/SplitIndices.h"

#include "gridfold/Compat/LLVM.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace gridfold {

static bool holdsIndices(const Value *V) {
  return V->getType()->isIntOrIntVectorTy() &&
         is_contained({1U, 32U, 64U}, V->getType()->getScalarSizeInBits());
}

static bool canSplit(const Instruction &I) {
  return isa<FixedVectorType>(I.getType()) && holdsIndices(&I) &&
         (isa<MinMaxIntrinsic>(I) ||
          (isa<BinaryOperator, ICmpInst, SelectInst, ZExtInst, SExtInst, TruncInst, FreezeInst,
               PHINode>(I) &&
           !I.isIntDivRem() && all_of(I.operand_values(), holdsIndices)));
}

/// Puts a copy for each element in the place of \p I. Their operands are still the vectors.
static void replaceByParts(Instruction &I,
                           SmallVectorImpl<std::pair<Instruction *, unsigned>> &Parts) {
  IRBuilder<> B(isa<PHINode>(I) ? &*I.getParent()->getFirstInsertionPt() : &I);
  Type *Element = I.getType()->getScalarType();
  Value *Whole = PoisonValue::get(I.getType());
  for (const unsigned Lane : seq(cast<FixedVectorType>(I.getType())->getNumElements())) {
    Instruction *Part = I.clone();
    Part->mutateType(Element);
    if (auto *Call = dyn_cast<IntrinsicInst>(Part))
      Call->setCalledFunction(
          compat::declareIntrinsic(*I.getModule(), Call->getIntrinsicID(), Element));
    Part->insertInto(I.getParent(), I.getIterator());
    Whole = B.CreateInsertElement(Whole, Part, Lane);
    Parts.emplace_back(Part, Lane);
  }
  I.replaceAllUsesWith(Whole);
  I.eraseFromParent();
}

static void takeElement(Use &Vector, unsigned Lane) {
  auto *Phi = dyn_cast<PHINode>(Vector.getUser());
  BasicBlock *From = Phi ? Phi->getIncomingBlock(Vector) : nullptr;
  IRBuilder<> B(Phi ? From->getTerminator() : cast<Instruction>(Vector.getUser()));
  Value *Element = B.CreateExtractElement(Vector, Lane);
  Phi ? Phi->setIncomingValueForBlock(From, Element) : Vector.set(Element);
}

void splitIndexVectors(Function &F) {
  SmallVector<std::pair<Instruction *, unsigned>> Parts;
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (canSplit(I))
      replaceByParts(I, Parts);
  for (const auto &[Part, Lane] : Parts)
    for (Use &Operand : Part->operands())
      if (Operand->getType()->isVectorTy())
        takeElement(Operand, Lane);
  SmallVector<WeakTrackingVH> Unused;
  for (Instruction &I : instructions(F)) {
    const auto *Lane =
        isa<ExtractElementInst>(I) ? dyn_cast<ConstantInt>(I.getOperand(1)) : nullptr;
    if (Value *Element = Lane && holdsIndices(&I)
                             ? findScalarElement(I.getOperand(0), Lane->getLimitedValue(UINT32_MAX))
                             : nullptr) {
      I.replaceAllUsesWith(Element);
      Unused.emplace_back(&I);
    }
  }
  RecursivelyDeleteTriviallyDeadInstructions(Unused);
}

} // namespace gridfold
