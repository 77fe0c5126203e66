#include "Folder.h"

#include "gridfold/Compat/LLVM.h"

#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace gridfold {

bool simplifyFrom(Function &F, SmallVector<WeakVH> Pending) {
  const SimplifyQuery Query(F.getDataLayout());
  bool ChangedCalls = false;
  while (!Pending.empty()) {
    SmallVector<WeakVH> Branches;
    while (!Pending.empty()) {
      auto *I = dyn_cast_or_null<Instruction>(Pending.pop_back_val());
      if (!I || RecursivelyDeleteTriviallyDeadInstructions(I))
        continue;
      if (isa<SwitchInst>(I) || compat::branchCondition(*I)) {
        Branches.emplace_back(I);
      } else if (Value *Simpler = I->use_empty()
                                      ? nullptr
                                      : simplifyInstruction(I, Query.getWithInstruction(I))) {
        Pending.append(I->user_begin(), I->user_end());
        Pending.emplace_back(I);
        I->replaceAllUsesWith(Simpler);
        ChangedCalls |= isa<Constant>(Simpler) && Simpler->getType()->isPointerTy();
      }
    }

    bool FoldedBranch = false;
    for (Value *Branch : Branches)
      if (Branch)
        FoldedBranch |= ConstantFoldTerminator(cast<Instruction>(Branch)->getParent(),
                                               /*DeleteDeadConditions=*/true);
    if (FoldedBranch) {
      // Values anywhere may have lost their last use, or all but one of their phi's inputs.
      EliminateUnreachableBlocks(F);
      ChangedCalls = true;
      for (Instruction &I : instructions(F))
        Pending.emplace_back(&I);
    }
  }
  return ChangedCalls;
}

} // namespace gridfold
