#include "Import.h"

#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Support/Error.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace gridfold {

namespace {

constexpr unsigned SpirPrivate = 0;
constexpr unsigned SpirConstant = 2;
constexpr unsigned SpirGeneric = 4;

class TypeMapper : public ValueMapTypeRemapper {
public:
  Type *remapType(Type *T) override {
    if (Type *Known = Mapped.lookup(T))
      return Known;
    Type *New = convert(T);
    return Mapped[T] = New;
  }

private:
  Type *convert(Type *T) {
    if (T->isPointerTy()) {
      const unsigned Space = T->getPointerAddressSpace();
      return PointerType::get(T->getContext(), Space == SpirPrivate    ? AMDGPUAS::PRIVATE_ADDRESS
                                               : Space == SpirConstant ? AMDGPUAS::CONSTANT_ADDRESS
                                               : Space == SpirGeneric
                                                   ? unsigned{AMDGPUAS::FLAT_ADDRESS}
                                                   : Space);
    }
    const auto Parts = map_to_vector(T->subtypes(), [&](Type *Part) { return remapType(Part); });
    // SPIR-V has no empty arrays, so the back end gives dynamic LDS the largest length.
    if (T->isArrayTy())
      return ArrayType::get(Parts.front(),
                            T->getArrayNumElements() == MaxU32 ? 0 : T->getArrayNumElements());
    if (equal(Parts, T->subtypes()))
      return T;
    if (auto *Vector = dyn_cast<VectorType>(T))
      return VectorType::get(Parts.front(), Vector);
    if (auto *Signature = dyn_cast<FunctionType>(T))
      return FunctionType::get(Parts.front(), ArrayRef(Parts).drop_front(), Signature->isVarArg());
    auto *Struct = dyn_cast<StructType>(T);
    return Struct ? StructType::get(T->getContext(), Parts, Struct->isPacked()) : T;
  }

  DenseMap<Type *, Type *> Mapped;
};

/// The translator writes lifetime markers in a form that LLVM no longer takes, and the rest of
/// these are for other consumers.
void dropBookkeeping(Module &M) {
  for (Function &F : make_early_inc_range(M)) {
    if (!F.getName().starts_with("llvm.lifetime."))
      continue;
    for (User *Call : make_early_inc_range(F.users()))
      cast<Instruction>(Call)->eraseFromParent();
    F.eraseFromParent();
  }
  for (GlobalVariable &G : make_early_inc_range(M.globals()))
    if (G.getName().starts_with("llvm.") && G.use_empty())
      G.eraseFromParent();
  StripDebugInfo(M);
}

class Retargeter {
public:
  explicit Retargeter(Module &From)
      : From(From), To(std::make_unique<Module>(From.getModuleIdentifier(), From.getContext())) {}

  Expected<std::unique_ptr<Module>> run() {
    compat::setTriple(*To, Triple(HsaTriple));
    To->setDataLayout(compat::dataLayoutOf(Triple(HsaTriple)));
    for (GlobalVariable &G : From.globals())
      declare(G);
    for (Function &F : From)
      declare(F);
    for (GlobalVariable &G : From.globals())
      if (G.hasInitializer())
        cast<GlobalVariable>(Map[&G])->setInitializer(
            MapValue(G.getInitializer(), Map, RF_None, &Types));
    for (Function &F : From)
      moveBody(F);
    for (Function &F : make_early_inc_range(*To)) {
      F.removeDeadConstantUsers();
      if (any_of(F.users(), [](const User *U) { return isa<AddrSpaceCastOperator>(U); }))
        return makeError("the address of '" + F.getName() +
                         "' is used in a way that cannot be imported");
      if (const std::optional<Function *> Renamed = Intrinsic::remangleIntrinsicFunction(&F)) {
        F.replaceAllUsesWith(*Renamed);
        F.eraseFromParent();
      }
    }
    return std::move(To);
  }

private:
  void declare(GlobalVariable &G) {
    auto *New =
        new GlobalVariable(*To, Types.remapType(G.getValueType()), G.isConstant(), G.getLinkage(),
                           nullptr, G.getName(), nullptr, GlobalValue::NotThreadLocal,
                           Types.remapType(G.getType())->getPointerAddressSpace());
    New->setAlignment(G.getAlign());
    // SPIR-V does not say which variables the host writes, so it may be any that it can name.
    if (!G.hasLocalLinkage() && !G.isDeclaration() &&
        New->getAddressSpace() != AMDGPUAS::LOCAL_ADDRESS) {
      New->setExternallyInitialized(true);
      New->setVisibility(GlobalValue::ProtectedVisibility);
    }
    // Dynamic LDS loses its alignment, and may be cast to any type.
    if (G.isDeclaration() && New->getAddressSpace() == AMDGPUAS::LOCAL_ADDRESS)
      New->setAlignment(std::max(G.getAlign().valueOrOne(), Align(16)));
    Map[&G] = New;
  }

  void declare(Function &F) {
    // A target's intrinsic kept AMDGPU's address spaces wherever its signature fixes them.
    const bool IsFixed = F.getIntrinsicID() != Intrinsic::not_intrinsic &&
                         !Intrinsic::isOverloaded(F.getIntrinsicID());
    FunctionType *Signature = IsFixed ? Intrinsic::getType(F.getContext(), F.getIntrinsicID())
                                      : cast<FunctionType>(Types.remapType(F.getFunctionType()));
    Function *New =
        Function::Create(Signature, F.getLinkage(), AMDGPUAS::FLAT_ADDRESS, F.getName(), To.get());
    // Functions share an address space with the stack there, but not here.
    Map[&F] = ConstantExpr::getAddrSpaceCast(
        New, PointerType::get(F.getContext(), AMDGPUAS::PRIVATE_ADDRESS));
    if (F.isIntrinsic())
      return;
    New->setAttributes(F.getAttributes());
    New->addFnAttr(Attribute::Convergent);
    if (isKernel(F)) {
      New->setCallingConv(CallingConv::AMDGPU_KERNEL);
      New->setVisibility(GlobalValue::ProtectedVisibility);
      New->addFnAttr(Attribute::NoRecurse);
    }
    for (Argument &A : New->args()) {
      Type *Pointee = A.getParamByValType();
      if (Type *Result = A.getParamStructRetType())
        A.addAttr(Attribute::getWithStructRetType(F.getContext(), Types.remapType(Result)));
      if (!Pointee)
        continue;
      A.removeAttr(Attribute::ByVal);
      const bool IsInSegment =
          isKernel(F) && A.getType()->getPointerAddressSpace() == AMDGPUAS::CONSTANT_ADDRESS;
      A.addAttr(Attribute::get(F.getContext(), IsInSegment ? Attribute::ByRef : Attribute::ByVal,
                               Types.remapType(Pointee)));
    }
  }

  void moveBody(Function &F) {
    auto &New = *cast<Function>(Map[&F]->stripPointerCasts());
    for (auto [Old, Own] : zip(F.args(), New.args()))
      Map[&Old] = &Own;
    New.splice(New.end(), &F);
    for (Instruction &I : instructions(New)) {
      I.dropUnknownNonDebugMetadata();
      RemapInstruction(&I, Map, RF_IgnoreMissingLocals | RF_NoModuleLevelChanges, &Types);
    }
    for (Instruction &I : make_early_inc_range(instructions(New)))
      if (auto *Call = dyn_cast<CallBase>(&I))
        fixCall(*Call);
  }

  static void fixCall(CallBase &Call) {
    Call.setCallingConv(CallingConv::C);
    Call.setCalledOperand(Call.getCalledOperand()->stripPointerCasts());
    auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
    if (!Callee || !Callee->isIntrinsic())
      return Call.setConvergent();
    Call.setAttributes({});
    Type *Expected = Call.getType();
    if (Callee->getReturnType() == Expected || !Expected->isPointerTy())
      return;
    Call.mutateFunctionType(Callee->getFunctionType());
    auto *Cast = new AddrSpaceCastInst(&Call, Expected, "", std::next(Call.getIterator()));
    for (Use &U : make_early_inc_range(Call.uses()))
      if (U.getUser() != Cast)
        U.set(Cast);
  }

  Module &From;
  std::unique_ptr<Module> To;
  TypeMapper Types;
  ValueToValueMapTy Map;
};

} // namespace

Expected<std::unique_ptr<Module>> retarget(Module &Spir) {
  if (compat::tripleOf(Spir).getArch() != Triple::spir64)
    return makeError("its pointers have 32 bits, and only 64 can be imported");
  dropBookkeeping(Spir);
  return Retargeter(Spir).run();
}

} // namespace gridfold
