/// \file
/// Threads that do not synchronise may run in any order, and on any lane. This finds the kernels in
/// which they do synchronise, or can tell.
#include "gridfold/Transform/Widen.h"

#include "gridfold/AMDGPU/InputRules.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace gridfold {

/// Or one of the fences around it.
static bool isBarrier(const Instruction &I) {
  if (const auto *Fence = dyn_cast<FenceInst>(&I))
    return !reachesOtherBlocks(I.getContext(), Fence->getSyncScopeID());
  return isa<IntrinsicInst>(I) &&
         cast<IntrinsicInst>(I).getIntrinsicID() == Intrinsic::amdgcn_s_barrier;
}

static Ground obstacleIn(const CallBase &Call) {
  if (Call.isInlineAsm())
    return Ground::WideAssembly;
  const auto *Builtin = dyn_cast<IntrinsicInst>(&Call);
  if (!Builtin)
    return Ground::WideCall;
  const Intrinsic::ID ID = Builtin->getIntrinsicID();
  if (idReadBy(ID) || isAbiPointer(ID) || Builtin->isAssumeLikeIntrinsic())
    return Ground::None;
  // An intrinsic without operands reads the state of its wave.
  if (Call.isConvergent() || (Call.arg_empty() && !isTrap(ID)) ||
      ID == Intrinsic::amdgcn_mbcnt_lo || ID == Intrinsic::amdgcn_mbcnt_hi)
    return Ground::WideLanes;
  return Call.doesNotAccessMemory() && !Call.mayHaveSideEffects() ? Ground::None : Ground::WideCall;
}

static Ground obstacleIn(const Instruction &I) {
  if (isBarrier(I))
    return Ground::None;
  if (I.isAtomic())
    return Ground::WideAtomic;
  if (I.isVolatile())
    return Ground::WideVolatile;
  if (isa<AllocaInst>(I))
    return Ground::WideLocalArray;
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return obstacleIn(*Call);
  return isa<IndirectBrInst>(I) ? Ground::WideBranch : Ground::None;
}

bool worksAsBlock(const Function &Kernel) {
  const auto IsLds = [](const Value *V) {
    return V->getType()->isPointerTy() &&
           V->stripInBoundsOffsets()->getType()->getPointerAddressSpace() ==
               AMDGPUAS::LOCAL_ADDRESS;
  };
  return any_of(instructions(Kernel), [&](const Instruction &I) {
    return isBarrier(I) || any_of(I.operand_values(), IsLds);
  });
}

Refusal whyNotWide(const Function &Kernel) {
  for (const Instruction &I : instructions(Kernel))
    if (const Ground Why = obstacleIn(I); Why != Ground::None)
      return Why;
  return {};
}

} // namespace gridfold
