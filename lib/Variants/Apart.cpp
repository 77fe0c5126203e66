/// \file
/// Soundness: whatever stays behind is seen as a declaration, which promises no more than its
/// definition does. A constant also shows its bytes, since they cannot change.
#include "Apart.h"

#include "gridfold/Compat/LLVM.h"
#include "gridfold/Launch/KernelNames.h"

#include "llvm/Transforms/Utils/ValueMapper.h"

using namespace llvm;

namespace gridfold {
namespace {

void moveTo(Module &To, Function &F) {
  F.removeFromParent();
  To.getFunctionList().push_back(&F);
}

void moveTo(Module &To, GlobalVariable &G) {
  G.removeFromParent();
  To.insertGlobalVariable(&G);
}

class StandIns final : public ValueMaterializer {
public:
  explicit StandIns(Module &Own) : Own(Own) {}

  Value *materialize(Value *V) override {
    auto *Real = dyn_cast<GlobalValue>(V);
    if (!Real || Real->getParent() == &Own)
      return nullptr;
    if (auto *G = dyn_cast<GlobalVariable>(Real); G && isVariantName(G->getName())) {
      moveTo(Own, *G);
      return G;
    }
    return All.emplace_back(declare(*Real), Real).first;
  }

  void replaceByReal() {
    for (auto &[Handle, Real] : All) {
      auto *StandIn = cast_or_null<GlobalObject>(Handle);
      if (!StandIn)
        continue;
      // LLVM may have raised it, and relied on that.
      if (auto *G = dyn_cast<GlobalVariable>(Real))
        G->setAlignment(std::max(G->getAlign(), cast<GlobalVariable>(StandIn)->getAlign(),
                                 [](MaybeAlign A, MaybeAlign B) { return encode(A) < encode(B); }));
      StandIn->replaceAllUsesWith(Real);
      StandIn->eraseFromParent();
    }
  }

private:
  GlobalObject *declare(GlobalValue &Real) {
    if (auto *Type = dyn_cast<FunctionType>(Real.getValueType())) {
      Function *F = Function::Create(Type, GlobalValue::ExternalLinkage, Real.getAddressSpace(),
                                     Real.getName(), &Own);
      if (const auto *Defined = dyn_cast<Function>(&Real))
        F->copyAttributesFrom(Defined);
      return F;
    }
    auto *G = new GlobalVariable(Own, Real.getValueType(), /*isConstant=*/false,
                                 GlobalValue::ExternalLinkage, nullptr, Real.getName(), nullptr,
                                 GlobalValue::NotThreadLocal, Real.getAddressSpace());
    if (Real.hasExternalWeakLinkage())
      G->setLinkage(GlobalValue::ExternalWeakLinkage);
    auto *Variable = dyn_cast<GlobalVariable>(&Real);
    if (!Variable)
      return G;
    G->setAlignment(Variable->getAlign());
    G->setVisibility(Real.hasLocalLinkage() ? GlobalValue::HiddenVisibility : Real.getVisibility());
    G->setDSOLocal(Real.isDSOLocal());
    G->setUnnamedAddr(Real.getUnnamedAddr());
    G->setConstant(Variable->isConstant());
    G->setMetadata(LLVMContext::MD_absolute_symbol,
                   Variable->getMetadata(LLVMContext::MD_absolute_symbol));
    if (Variable->isConstant() && Variable->hasDefinitiveInitializer() &&
        !Variable->getInitializer()->needsRelocation())
      G->setInitializer(Variable->getInitializer());
    return G;
  }

  Module &Own;
  std::vector<std::pair<WeakVH, GlobalValue *>> All;
};

} // namespace

void changeApart(Module &M, ArrayRef<Function *> Functions, function_ref<void(Module &)> Change) {
  Module Own(M.getModuleIdentifier(), M.getContext());
  compat::setTriple(Own, compat::tripleOf(M));
  Own.setDataLayout(M.getDataLayout());
  SmallVector<Module::ModuleFlagEntry> Flags;
  M.getModuleFlagsMetadata(Flags);
  // OpenMP's own passes have run, and would look for variables that stay behind.
  for (const Module::ModuleFlagEntry &Flag : Flags)
    if (!Flag.Key->getString().starts_with("openmp"))
      Own.addModuleFlag(Flag.Behavior, Flag.Key->getString(), Flag.Val);
  if (NamedMDNode *Units = M.getNamedMetadata("llvm.dbg.cu"))
    for (MDNode *Unit : Units->operands())
      Own.getOrInsertNamedMetadata(Units->getName())->addOperand(Unit);

  for (Function *F : Functions)
    moveTo(Own, *F);
  StandIns Outside(Own);
  {
    ValueToValueMapTy Map;
    ValueMapper Mapper(Map, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals, nullptr, &Outside);
    for (Function *F : Functions)
      Mapper.remapFunction(*F);
  }
  Change(Own);
  Outside.replaceByReal();

  for (Function &F : make_early_inc_range(Own)) {
    if (Function *Known = F.isDeclaration() ? M.getFunction(F.getName()) : nullptr)
      F.replaceAllUsesWith(Known);
    else
      moveTo(M, F);
  }
  for (GlobalVariable &G : make_early_inc_range(Own.globals()))
    moveTo(M, G);
}

} // namespace gridfold
