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
  if (any_of(I.operand_values(),
             [](const Value *V) {
               return V->getType()->isPointerTy() &&
                      V->stripPointerCasts()->getType()->getPointerAddressSpace() ==
                          AMDGPUAS::LOCAL_ADDRESS;
             }) ||
      isa<FenceInst>(I))
    return Ground::WideShared;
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

Refusal whyNotWide(const Function &Kernel) {
  for (const Instruction &I : instructions(Kernel))
    if (const Ground Why = obstacleIn(I); Why != Ground::None)
      return Why;
  return {};
}

} // namespace gridfold
