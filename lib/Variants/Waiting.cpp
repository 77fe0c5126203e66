/// \file
/// Soundness: a block that waits for another stays in a cycle until memory changes. So one of the
/// cycle's branches depends on a read in it, and the cycle has a read that can see another block's
/// write. The two differ where one thread polls and tells the others through LDS.

#include "Waiting.h"

#include "gridfold/AMDGPU/DeviceModule.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace gridfold {
namespace {

using Cycle = SmallSetVector<const Instruction *, 32>;

bool readsMemory(const Instruction *I) {
  return !I->getType()->isVoidTy() && I->mayReadFromMemory();
}

bool branchesOnMemory(const Cycle &Body) {
  Cycle Feeding;
  for (const Instruction *I : Body)
    if (I->isTerminator())
      Feeding.insert(I);
  for (size_t Next = 0; Next < Feeding.size(); ++Next)
    for (const Value *Operand : Feeding[Next]->operand_values())
      if (const auto *I = dyn_cast<Instruction>(Operand); I && Body.contains(I))
        Feeding.insert(I);
  return any_of(Feeding, readsMemory);
}

bool polls(const Cycle &Body) {
  bool HasFence = false;
  bool HasWideFence = false;
  bool Loads = false;
  bool LoadsOnePlace = false;
  for (const Instruction *I : Body) {
    if (const auto *Fence = dyn_cast<FenceInst>(I)) {
      HasFence = true;
      HasWideFence |= reachesOtherBlocks(Fence->getContext(), Fence->getSyncScopeID());
    } else if (const auto *Call = dyn_cast<CallBase>(I)) {
      if (!isa<IntrinsicInst>(Call) ? Call->isInlineAsm() || Call->mayReadFromMemory()
                                    : readsMemory(Call))
        return true;
      // A sleep or a barrier also keeps a load in its loop.
      HasFence |= Call->mayHaveSideEffects() && !isAssumeLikeIntrinsic(Call);
    } else if (readsMemory(I)) {
      // Loads and atomic operations all have their address first.
      const Value *Address = I->getOperand(0);
      const unsigned Space = Address->getType()->getPointerAddressSpace();
      if (Space == AMDGPUAS::LOCAL_ADDRESS || Space == AMDGPUAS::PRIVATE_ADDRESS)
        continue;
      if (I->isAtomic() || I->isVolatile())
        return true;
      Loads = true;
      LoadsOnePlace |= !Body.contains(dyn_cast<Instruction>(Address));
    }
  }
  // A plain load is a data race here, but programs rely on a fence to have it repeated.
  return (Loads && HasWideFence) || (LoadsOnePlace && HasFence);
}

/// The hardware's own barriers across blocks, or assembly that may hold a loop.
bool waitsByItself(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (const auto *Asm = Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr)
    return StringRef(Asm->getAsmString()).contains("branch") ||
           StringRef(Asm->getAsmString()).contains("gws");
  return Call && Call->getCalledOperand()->getName().starts_with("llvm.amdgcn.ds.gws.");
}

} // namespace

bool mayWait(const Function &F) {
  for (auto Component = scc_begin(&F); !Component.isAtEnd(); ++Component) {
    if (!Component.hasCycle())
      continue;
    Cycle Body;
    for (const BasicBlock *Block : *Component)
      for (const Instruction &I : *Block)
        Body.insert(&I);
    if (branchesOnMemory(Body) && polls(Body))
      return true;
  }
  return any_of(instructions(F), waitsByItself);
}

} // namespace gridfold
