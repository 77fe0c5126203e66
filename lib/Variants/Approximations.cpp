#include "gridfold/Variants/Approximations.h"

#include "gridfold/Analysis/LaunchValues.h"
#include "gridfold/Compat/LLVM.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace gridfold {
namespace {

bool isApproximate(const Instruction &I) {
  const auto *Operation = dyn_cast<FPMathOperator>(&I);
  if (!Operation || Operation->hasApproxFunc())
    return false;
  if (Operation->getFPAccuracy() > 0)
    return true;
  const auto *Call = dyn_cast<CallBase>(&I);
  using namespace Intrinsic;
  // A math function that was not inlined may have one inside it.
  return Call && !Call->isInlineAsm() &&
         is_contained<ID>({not_intrinsic, Intrinsic::sin, Intrinsic::cos, Intrinsic::exp,
                           Intrinsic::exp2, Intrinsic::exp10, Intrinsic::log, Intrinsic::log2,
                           Intrinsic::log10, Intrinsic::pow, powi, amdgcn_sin, amdgcn_cos,
                           amdgcn_exp2, amdgcn_log, amdgcn_rcp, amdgcn_rsq, amdgcn_sqrt},
                          Call->getIntrinsicID());
}

} // namespace

ApproximationSources findApproximationSources(const Function &Kernel) {
  const DeviceModule M(*Kernel.getParent());
  LaunchValues Abi({}, M.layout(), M.processor(Kernel));
  Abi.learnLoads(Kernel, PointerFlow(M, Kernel));

  SmallSetVector<const Value *, 32> Varying;
  for (const Instruction &I : instructions(Kernel))
    if (LaunchValues::idOf(&I) || (I.mayReadFromMemory() && !Abi.addressOf(&I)))
      Varying.insert(&I);
  for (size_t Next = 0; Next < Varying.size(); ++Next)
    compat::insertAll(Varying, Varying[Next]->users());

  SmallSetVector<const Value *, 16> Feeding;
  for (const Instruction &I : instructions(Kernel))
    if (!Varying.contains(&I) && isApproximate(I))
      Feeding.insert(&I);
  ApproximationSources Sources;
  for (size_t Next = 0; Next < Feeding.size(); ++Next) {
    const Value *V = Feeding[Next];
    if (const auto *Parameter = dyn_cast<Argument>(V))
      Sources.Arguments.push_back(Parameter->getArgNo());
    else if (const auto *Phi = dyn_cast<PHINode>(V);
             (Phi && Phi->getType()->isIntegerTy()) || Abi.addressOf(V))
      Sources.Launch = true;
    else if (const auto *I = dyn_cast<Instruction>(V))
      compat::insertAll(Feeding, I->operand_values());
  }
  return Sources;
}

} // namespace gridfold
