/// \file
/// LLVM may compute an index ahead of the branch that guards it, and keep the promise that it does
/// not wrap. `i - 3` is then poison in the first neighbour, while the last one uses it. But the
/// others' values are derived from the first one's, so such promises must go.
///
/// Soundness: each edit replaces poison by a value, and changes nothing else.
#include "Paths.h"

#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace gridfold {

/// The operands that only some of a thread's neighbours may need.
static auto partlyUsedBy(Instruction &I, const Paths &Ways) {
  const bool IsInPart = Ways.InRegions.contains(I.getParent()) || isa<FreezeInst>(I) ||
                        (isa<PHINode>(I) && Ways.Joins.contains(I.getParent()));
  const bool Chooses = isa<SelectInst>(I) && !Ways.Values.of(I.getOperand(0)).isShared();
  return drop_begin(I.operand_values(), IsInPart ? 0 : Chooses ? 1 : I.getNumOperands());
}

bool dropPartialPromises(const Paths &Ways) {
  SmallSetVector<Instruction *, 32> Partial;
  const auto Add = [&](Value *V) {
    if (auto *I = dyn_cast<Instruction>(V); I && !isa<LoadInst>(I) &&
                                            !Ways.Values.of(I).IsUniform &&
                                            !Ways.InRegions.contains(I->getParent()))
      Partial.insert(I);
  };
  for (BasicBlock *Block : Ways.Order)
    for (Instruction &I : *Block)
      for_each(partlyUsedBy(I, Ways), Add);
  for (size_t Next = 0; Next < Partial.size();)
    for_each(Partial[Next++]->operand_values(), Add);
  Partial.remove_if([&](const Instruction *I) {
    return !Ways.Values.of(I).Stride || !I->getType()->isIntOrPtrTy() ||
           !I->hasPoisonGeneratingFlags();
  });
  for (Instruction *I : Partial) {
    if (isa<PossiblyDisjointInst>(I))
      I->replaceAllUsesWith(IRBuilder<>(I).CreateAdd(I->getOperand(0), I->getOperand(1)));
    I->dropPoisonGeneratingFlags();
  }
  return !Partial.empty();
}

} // namespace gridfold
