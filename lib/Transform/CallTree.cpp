#include "gridfold/Transform/CallTree.h"

#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/AMDGPU/InputRules.h"
#include "gridfold/AMDGPU/LaunchAttributes.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace gridfold {
namespace {

Function *copyableCallee(Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && !Callee->isDeclaration() && !Callee->isInterposable() &&
                 !Callee->hasFnAttribute(Attribute::Naked)
             ? Callee
             : nullptr;
}

SmallVector<Function *> calleesBelow(ArrayRef<Function *> Roots) {
  SmallSetVector<Function *, 16> Found;
  auto Scan = [&](Function *F) {
    for (Instruction &I : instructions(F))
      if (Function *Callee = copyableCallee(I))
        Found.insert(Callee);
  };
  for_each(Roots, Scan);
  for (size_t Scanned = 0; Scanned < Found.size();)
    Scan(Found[Scanned++]);
  return to_vector(Found);
}

bool asksAboutLaunch(const Function *F) {
  return any_of(instructions(F), [](const Instruction &I) {
    const auto *Call = dyn_cast<IntrinsicInst>(&I);
    return Call && (idReadBy(Call->getIntrinsicID()) || isAbiPointer(Call->getIntrinsicID()));
  });
}

} // namespace

SmallVector<Function *> copyCallees(ArrayRef<Function *> Roots, StringRef Suffix) {
  SmallVector<Function *> Copies;
  DenseMap<Function *, Function *> CopyOf;
  for (Function *Original : calleesBelow(Roots)) {
    ValueToValueMapTy Map;
    Function *Copy = CloneFunction(Original, Map);
    Copy->setName(Original->getName() + Suffix);
    Copy->setLinkage(GlobalValue::InternalLinkage);
    Copy->setComdat(nullptr);
    Copies.push_back(CopyOf[Original] = Copy);
  }
  for (Function *Caller : concat<Function *const>(Roots, Copies))
    for (Instruction &I : instructions(Caller))
      if (Function *Copy = CopyOf.lookup(copyableCallee(I)))
        cast<CallBase>(I).setCalledFunction(Copy);
  return Copies;
}

bool separateOpenCLTwins(Module &M) {
  SmallVector<Function *> Twins;
  bool AnyKernelFolds = false;
  for (Function &F : M) {
    if (isOpenCLTwin(F) && F.use_empty())
      Twins.push_back(&F);
    AnyKernelFolds |= isKernel(F) && !F.hasFnAttribute(attr::Skip);
  }
  if (!AnyKernelFolds || none_of(calleesBelow(Twins), asksAboutLaunch))
    return false;
  copyCallees(Twins, ".exported");
  return true;
}

} // namespace gridfold
