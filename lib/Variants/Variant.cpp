#include "gridfold/Variants/Variant.h"

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Transform/CallTree.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace gridfold {
namespace {

constexpr StringLiteral PlainCopyAttr = "gridfold-plain-copy";

using ConstantSet = SmallSetVector<Constant *, 32>;

bool isLds(const GlobalVariable &G) { return G.getAddressSpace() == AMDGPUAS::LOCAL_ADDRESS; }

void addConstantsIn(const User &U, ConstantSet &Constants) {
  for (const Use &Operand : U.operands())
    if (isa<Constant>(Operand.get()) && !isa<ConstantData>(Operand.get()))
      Constants.insert(cast<Constant>(Operand.get()));
}

/// Every constant that \p Root mentions, or that a body or an initialiser among those does.
ConstantSet reachableConstants(const Function &Root) {
  ConstantSet Constants;
  auto AddBody = [&](const Function &F) {
    for (const Instruction &I : instructions(F))
      addConstantsIn(I, Constants);
  };
  AddBody(Root);
  for (size_t Next = 0; Next < Constants.size(); ++Next) {
    if (const auto *F = dyn_cast<Function>(Constants[Next]))
      AddBody(*F);
    else
      addConstantsIn(*Constants[Next], Constants);
  }
  return Constants;
}

/// Two kernels that share an LDS variable keep each other from shrinking or dropping it. A new
/// variable is the same as the old only if \p Tree is all the code that can run and name it.
void copyLds(ArrayRef<Function *> Tree, StringRef Suffix) {
  const SmallPtrSet<const Function *, 16> Members(Tree.begin(), Tree.end());
  for (Function *F : Tree)
    for (const Instruction &I : instructions(F))
      if (const auto *Call = dyn_cast<CallBase>(&I))
        if (Call->getIntrinsicID() == Intrinsic::not_intrinsic && !Call->isInlineAsm() &&
            !Members.contains(Call->getCalledFunction()))
          return;

  SmallVector<GlobalVariable *> Variables;
  for (Constant *C : reachableConstants(*Tree.front())) {
    auto *G = dyn_cast<GlobalVariable>(C);
    const auto *Alias = dyn_cast<GlobalAlias>(C);
    if (Alias && Alias->getAddressSpace() == AMDGPUAS::LOCAL_ADDRESS)
      return;
    // Dynamic LDS is a declaration, and has no size to shrink.
    if (G && isLds(*G) && G->hasInitializer() && !G->isAbsoluteSymbolRef())
      Variables.push_back(G);
  }
  ValueToValueMapTy Map;
  for (GlobalVariable *G : Variables) {
    auto *Copy = new GlobalVariable(*G->getParent(), G->getValueType(), /*isConstant=*/false,
                                    G->getLinkage(), G->getInitializer(), G->getName() + Suffix,
                                    nullptr, GlobalValue::NotThreadLocal, G->getAddressSpace());
    Copy->copyAttributesFrom(G);
    Copy->setLinkage(GlobalValue::InternalLinkage);
    Map[G] = Copy;
  }
  if (Map.empty())
    return;
  for (Function *F : Tree)
    for (Instruction &I : instructions(F))
      for (Use &Operand : I.operands())
        if (auto *C = dyn_cast<Constant>(Operand.get()))
          Operand.set(MapValue(C, Map, RF_NoModuleLevelChanges));
}

Function *copyKernel(Function &Kernel, StringRef Suffix) {
  const std::string Name = (Kernel.getName() + Suffix).str();
  ValueToValueMapTy Map;
  Function *Copy = CloneFunction(&Kernel, Map);
  if (Function *Old = Kernel.getParent()->getFunction(Name)) {
    Old->replaceAllUsesWith(Copy);
    Old->eraseFromParent();
  }
  Copy->setName(Name);
  Copy->setLinkage(GlobalValue::ExternalLinkage);
  Copy->setVisibility(GlobalValue::ProtectedVisibility);
  Copy->setComdat(nullptr);
  return Copy;
}

void assume(Function &Kernel, const LaunchBounds &Bounds, const Launch &Guard) {
  promiseBounds(Kernel, Bounds, DeviceModule(*Kernel.getParent()).processor(Kernel));
  for (auto Kind : GuardKinds)
    Kind().assume(Guard, Kernel);
}

} // namespace

SmallVector<const Function *> functionsBelow(const Function &Kernel) {
  SmallVector<const Function *> Functions{&Kernel};
  for (const Constant *C : reachableConstants(Kernel))
    if (const auto *F = dyn_cast<Function>(C); F && !F->isIntrinsic() && F != &Kernel)
      Functions.push_back(F);
  return Functions;
}

bool usesModuleState(const Function &Kernel) {
  return any_of(reachableConstants(Kernel), [](const Constant *C) {
    if (const auto *F = dyn_cast<Function>(C))
      return !F->isIntrinsic() && (F->isDeclaration() || F->isInterposable());
    const auto *G = dyn_cast<GlobalVariable>(C);
    return G && !isLds(*G) && !(G->isConstant() && G->hasDefinitiveInitializer());
  });
}

uint64_t declaredLds(const Function &Kernel) {
  uint64_t Bytes = 0;
  for (const Constant *C : reachableConstants(Kernel))
    if (const auto *G = dyn_cast<GlobalVariable>(C); G && isLds(*G))
      Bytes += Kernel.getDataLayout().getTypeAllocSize(G->getValueType());
  return Bytes;
}

void assumeLaunches(Function &Kernel, const LaunchBounds &Bounds,
                    ArrayRef<ArgumentFact> Arguments) {
  assume(Kernel, Bounds, {{}, {}, Arguments});
}

bool renewPlainCopies(Module &M) {
  bool Changed = false;
  for (Function *Old : kernelsOf(M)) {
    Function *Original = M.getFunction(Old->getName().split(VariantMarker).first);
    if (!Old->hasFnAttribute(PlainCopyAttr) || !Original)
      continue;
    const Attribute Decision = Old->getFnAttribute(DecisionAttr);
    Function *Copy = copyKernel(*Original, Old->getName().substr(Original->getName().size()));
    if (Decision.isValid())
      Copy->addFnAttr(Decision);
    Changed = true;
  }
  return Changed;
}

Function *createVariant(Function &Kernel, const Launch &Guard, StringRef Suffix) {
  Function *Variant = copyKernel(Kernel, Suffix);
  SmallVector<Function *> Tree{Variant};
  Tree.append(copyCallees(Variant, Suffix));
  copyLds(Tree, Suffix);
  if (Guard == Launch()) {
    Variant->addFnAttr(PlainCopyAttr);
    return Variant;
  }

  Variant->removeFnAttr(attr::Skip);
  const DeviceModule M(*Kernel.getParent());
  if (const auto Bounds = declaredBounds(Kernel, M).meet(Guard.bounds()).tightened())
    assume(*Variant, *Bounds, Guard);
  return Variant;
}

} // namespace gridfold
