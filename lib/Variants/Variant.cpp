#include "gridfold/Variants/Variant.h"

#include "gridfold/AMDGPU/KernelFigures.h"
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

using ConstantSet = SmallSetVector<Constant *, 32>;

bool isLds(const GlobalVariable &G) { return G.getAddressSpace() == AMDGPUAS::LOCAL_ADDRESS; }

void addConstantsIn(const User &U, ConstantSet &Constants) {
  for (const Use &Operand : U.operands())
    if (isa<Constant>(Operand.get()) && !isa<ConstantData>(Operand.get()))
      Constants.insert(cast<Constant>(Operand.get()));
}

/// Every constant that \p Roots mention, or that a body or an initialiser among those does.
ConstantSet constantsIn(ArrayRef<const Function *> Roots) {
  ConstantSet Constants;
  auto AddBody = [&](const Function &F) {
    for (const Instruction &I : instructions(F))
      addConstantsIn(I, Constants);
  };
  for (const Function *Root : Roots)
    AddBody(*Root);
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
  for (Constant *C : constantsIn(Tree)) {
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

/// \p New takes the place of any kernel of that name.
Function *exportAs(Function *New, const std::string &Name) {
  if (Function *Old = New->getParent()->getFunction(Name)) {
    Old->replaceAllUsesWith(New);
    Old->eraseFromParent();
  }
  New->setName(Name);
  New->setLinkage(GlobalValue::ExternalLinkage);
  New->setVisibility(GlobalValue::ProtectedVisibility);
  New->setComdat(nullptr);
  New->removeFnAttr(attr::Skip);
  return New;
}

Function *copyKernel(Function &Kernel, StringRef Suffix) {
  ValueToValueMapTy Map;
  return exportAs(CloneFunction(&Kernel, Map), (Kernel.getName() + Suffix).str());
}

void assume(Function &Kernel, const LaunchBounds &Bounds, const Launch &Guard) {
  promiseBounds(Kernel, Bounds, DeviceModule(*Kernel.getParent()).processor(Kernel));
  for (auto Kind : GuardKinds)
    Kind().assume(Guard, Kernel);
}

} // namespace

SmallVector<const Function *> functionsBelow(const Function &Kernel) {
  SmallVector<const Function *> Functions{&Kernel};
  for (const Constant *C : constantsIn(&Kernel))
    if (const auto *F = dyn_cast<Function>(C); F && !F->isIntrinsic() && F != &Kernel)
      Functions.push_back(F);
  return Functions;
}

SmallVector<const GlobalVariable *> variablesBelow(const Function &Kernel) {
  SmallVector<const GlobalVariable *> Variables;
  for (const Constant *C : constantsIn(&Kernel))
    if (const auto *G = dyn_cast<GlobalVariable>(C))
      Variables.push_back(G);
  return Variables;
}

uint64_t declaredLds(const Function &Kernel) {
  uint64_t Bytes = 0;
  for (const GlobalVariable *G : variablesBelow(Kernel))
    if (isLds(*G))
      Bytes += Kernel.getDataLayout().getTypeAllocSize(G->getValueType());
  return Bytes;
}

void assumeLaunches(Function &Kernel, const LaunchBounds &Bounds,
                    ArrayRef<ArgumentFact> Arguments) {
  assume(Kernel, Bounds, {{}, {}, Arguments});
}

void assumeGuard(Function &Kernel, const Launch &Guard) {
  const DeviceModule M(*Kernel.getParent());
  if (const auto Bounds = declaredBounds(Kernel, M).meet(Guard.bounds()).tightened())
    assume(Kernel, *Bounds, Guard);
}

SmallVector<Function *> copyWithCallees(ArrayRef<Function *> Kernels, StringRef Suffix) {
  SmallVector<Function *> Tree;
  for (Function *Kernel : Kernels)
    Tree.push_back(copyKernel(*Kernel, Suffix));
  Tree.append(copyCallees(Tree, Suffix));
  copyLds(Tree, Suffix);
  return Tree;
}

Function *addPlainCopy(Function &Kernel, StringRef Suffix) {
  Function *Copy = copyKernel(Kernel, Suffix);
  Copy->addFnAttr(attr::Skip);
  return Copy;
}

Function *addStub(Function &Kernel, StringRef Suffix) {
  LLVMContext &Context = Kernel.getContext();
  Function *Stub = Function::Create(FunctionType::get(Type::getVoidTy(Context), false),
                                    GlobalValue::ExternalLinkage, "", Kernel.getParent());
  Stub->setCallingConv(Kernel.getCallingConv());
  for (const StringRef Target : {TargetCpuAttr, TargetFeaturesAttr})
    if (Kernel.hasFnAttribute(Target))
      Stub->addFnAttr(Kernel.getFnAttribute(Target));
  Stub->addFnAttr(attr::FlatSize, "1," + std::to_string(StubBlockSize));
  ReturnInst::Create(Context, BasicBlock::Create(Context, "", Stub));
  return exportAs(Stub, (Kernel.getName() + Suffix).str());
}

} // namespace gridfold
