/// \file
/// Soundness: only a file that knows itself to be the first to register a handle writes its mark in
/// the handle's word. So a guard that finds its own mark there knows which copy the runtime has. If
/// the first file was built without gridfold, or cannot tell, no mark is ever written.

#include "FirstCopies.h"

#include "ProcessTests.h"
#include "gridfold/Launch/KernelNames.h"

#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace gridfold {
namespace {

/// The fields of a row of the table that start-up goes through. One loop keeps the code small.
enum Field : uint8_t {
  HandleField,
  WordField,
  MarkField,
  /// This file's definition of the handle, or null if it is not known to be that.
  OwnField,
  /// The handle's symbol, or null if other libraries cannot see it.
  NameField,
};

/// What a word holds when some file has registered the kernel, and could not tell who was first.
constexpr uint64_t Unknown = 1;

/// By kernel, a hash of its identities, for those that have one on every architecture.
StringMap<uint64_t> hashIdentities(ArrayRef<ModuleDecisions> Architectures) {
  StringMap<std::pair<size_t, uint64_t>> Sums;
  for (const ModuleDecisions &Module : Architectures) {
    for (const KernelDecision &Kernel : Module.Kernels) {
      if (Kernel.Identity.empty())
        continue;
      auto &[Count, Sum] = Sums[Kernel.Name];
      ++Count;
      Sum += xxh3_64bits(Module.Processor + " " + Kernel.Identity);
    }
  }
  StringMap<uint64_t> Hashes;
  for (const auto &[Name, Tally] : Sums)
    if (Tally.first == Architectures.size())
      Hashes[Name] = Tally.second;
  return Hashes;
}

/// Null when the program runs, unless something defines it.
Constant *weakFunction(Module &M, StringRef Name) {
  if (GlobalValue *Known = M.getNamedValue(Name))
    return Known;
  return Function::Create(FunctionType::get(Type::getVoidTy(M.getContext()), false),
                          GlobalValue::ExternalWeakLinkage, Name, M);
}

Value *has(TestBuilder &B, StringRef Name) {
  return B.CreateIsNotNull(weakFunction(*B.function()->getParent(), Name));
}

/// Leaves unless the order of the link shows that no file has registered the kernel before this.
///
/// Within a program or a library, the first file with a definition provides the symbol, and its
/// constructors also run first. Offload entries are the exception: they are registered before any
/// ordinary constructor runs. Among libraries, one that is earlier in the search order has taken
/// the name from us, and `dlsym` finds one that is later.
void requireFirstInLink(TestBuilder &B, RowReader Read, bool IsEntry) {
  Module &M = *B.function()->getParent();
  B.require(B.CreateICmpEQ(Read(HandleField), Read(OwnField)));
  if (!IsEntry) {
    for (StringRef Section : EntrySections) {
      const std::string Start = ("__start_" + Section).str();
      B.require(B.CreateNot(has(B, Start)));
      M.getNamedValue(Start)->setVisibility(GlobalValue::HiddenVisibility);
    }
  }
  BasicBlock *Exported = B.newBlock();
  BasicBlock *Alone = B.newBlock();
  B.CreateCondBr(B.CreateIsNull(Read(NameField)), Alone, Exported);
  B.SetInsertPoint(Exported);
  // An old C library has these two in libdl, which the program need not link.
  B.require(has(B, "dlsym"));
  B.require(has(B, "dlerror"));
  Value *RtldNext = B.CreateIntToPtr(Constant::getAllOnesValue(B.getInt64Ty()), B.getPtrTy());
  B.require(B.CreateIsNull(callExternal(B, "dlsym", B.getPtrTy(), {RtldNext, Read(NameField)})));
  callExternal(B, "dlerror", B.getPtrTy());
  B.CreateBr(Alone);
  B.SetInsertPoint(Alone);
}

/// To be run just before the row's kernel is registered.
void claim(TestBuilder &B, RowReader Read, bool IsEntry) {
  BasicBlock *Done = B.newBlock();
  BasicBlock *First = B.newBlock();
  // HIP 6 and later name just the handles that they have, at any time and with no other effect.
  // HIP 5.2 names none until it is in use, and then loads the kernel. Among the entries of one link
  // the runtime cannot help, since they are all registered together.
  if (!IsEntry) {
    constexpr StringLiteral NameOf = "hipKernelNameRefByPtr";
    B.Otherwise = B.newBlock();
    B.require(has(B, "hipGetDevicePropertiesR0600"));
    B.require(has(B, NameOf));
    Value *Name = callExternal(B, NameOf, B.getPtrTy(),
                               {Read(HandleField), ConstantPointerNull::get(B.getPtrTy())});
    B.CreateCondBr(B.CreateIsNull(Name), First, Done);
    B.SetInsertPoint(B.Otherwise);
  }
  B.Otherwise = Done;
  B.require(B.CreateIsNull(B.CreateLoad(B.getInt64Ty(), Read(WordField))));
  B.CreateStore(B.getInt64(Unknown), Read(WordField));
  requireFirstInLink(B, Read, IsEntry);
  B.CreateBr(First);

  B.SetInsertPoint(First);
  Value *Address = B.CreatePtrToInt(Read(HandleField), B.getInt64Ty());
  B.CreateStore(B.CreateAdd(Read(MarkField), Address), Read(WordField));
  B.CreateBr(Done);
  B.SetInsertPoint(Done);
}

Function *buildClaimAll(Module &M, ArrayRef<Constant *> Rows, bool IsEntry) {
  TestBuilder B(M, Type::getVoidTy(M.getContext()), {}, "gridfold.claim_all");
  forEachRow(B, Rows, [&](RowReader Read) { claim(B, Read, IsEntry); });
  B.CreateRetVoid();
  return B.function();
}

/// An address that equals \p Handle's only if this file's definition is the one in use.
Constant *ownDefinition(GlobalVariable &Handle) {
  Module &M = *Handle.getParent();
  if (Handle.isWeakForLinker()) {
    // The link moves the constructors of a file that it compiles itself, as with -flto.
    if (M.getModuleFlag("EnableSplitLTOUnit"))
      return Constant::getNullValue(Handle.getType());
    // Outside a group, a definition that loses stays in the program. All have the same contents.
    Handle.setComdat(nullptr);
  }
  return GlobalAlias::create(GlobalValue::PrivateLinkage, "gridfold.own", &Handle);
}

GlobalVariable *newWord(GlobalVariable &Handle) {
  Constant *Zero = ConstantInt::get(Type::getInt64Ty(Handle.getContext()), 0);
  // Files from different releases share it, so a new meaning needs a new name.
  auto *Word =
      new GlobalVariable(*Handle.getParent(), Zero->getType(), /*isConstant=*/false,
                         GlobalValue::WeakAnyLinkage, Zero, "gridfold.first." + Handle.getName());
  Word->setVisibility(Handle.isWeakForLinker() ? Handle.getVisibility()
                                               : GlobalValue::HiddenVisibility);
  return Word;
}

/// A file's own static objects are built before it registers its kernels, and destroyed after it
/// has withdrawn them. Their launches work if another file has the kernel, but find no variant.
void trackRegistration(Function &Registers, GlobalVariable &IsRegistered) {
  auto Set = [&](Instruction &Before, bool To) {
    IRBuilder<> B(&Before);
    B.CreateStore(B.getInt8(To ? 1 : 0), &IsRegistered);
  };
  for (BasicBlock &Block : Registers)
    if (isa<ReturnInst>(Block.back()))
      Set(Block.getTerminatingMustTailCall() ? *Block.getTerminatingMustTailCall() : Block.back(),
          true);
  for (CallBase *Call : callsOf(Registers.getParent()->getFunction("__hipUnregisterFatBinary")))
    Set(*Call->getFunction()->front().getFirstInsertionPt(), false);
}

} // namespace

FirstCopies::FirstCopies(Module &M, const Registrations &Guarded,
                         ArrayRef<ModuleDecisions> Architectures) {
  const StringMap<uint64_t> Identities = hashIdentities(Architectures);
  IRBuilder<> B(M.getContext());
  SmallVector<Constant *> Rows;
  CallInst *Registers = nullptr;
  for (const auto &[Handle, Registered] : registeredKernels(M)) {
    if (Handle->hasLocalLinkage() || Handle->isDeclarationForLinker() ||
        !(Handle->isWeakForLinker() || Guarded.contains(Handle)))
      continue;
    Registers = dyn_cast<CallInst>(Registered.Where);
    if (!IsRegistered)
      IsRegistered =
          new GlobalVariable(M, B.getInt8Ty(), /*isConstant=*/false, GlobalValue::InternalLinkage,
                             B.getInt8(Registers ? 0 : 1), "gridfold.is_registered");
    const auto Identity = Identities.find(sourceName(Registered.DeviceName));
    // No other file has a variable at that address.
    const Claim Own{newWord(*Handle), Identity == Identities.end()
                                          ? ConstantExpr::getPtrToInt(IsRegistered, B.getInt64Ty())
                                          : B.getInt64(Identity->second)};
    Claims[Handle] = Own;
    Constant *Name = Handle->hasHiddenVisibility()
                         ? Constant::getNullValue(B.getPtrTy())
                         : B.CreateGlobalString(Handle->getName(), "", 0, &M);
    Rows.push_back(
        ConstantStruct::getAnon({Handle, Own.Word, Own.Mark, ownDefinition(*Handle), Name}));
  }
  if (Rows.empty())
    return;
  Function *ClaimAll = buildClaimAll(M, Rows, /*IsEntry=*/!Registers);
  if (!Registers) {
    appendToGlobalCtors(M, ClaimAll, /*Priority=*/0);
    return;
  }
  B.SetInsertPoint(&*Registers->getFunction()->front().getFirstInsertionPt());
  B.CreateCall(ClaimAll);
  trackRegistration(*Registers->getFunction(), *IsRegistered);
}

void FirstCopies::requireOurs(GlobalVariable &Handle, TestBuilder &B) const {
  if (Handle.hasLocalLinkage())
    return;
  const Claim &Own = Claims.at(&Handle);
  B.require(B.CreateIsNotNull(B.CreateLoad(B.getInt8Ty(), IsRegistered)));
  Value *Found = B.CreateLoad(B.getInt64Ty(), Own.Word);
  B.require(
      B.CreateICmpEQ(B.CreateSub(Found, B.CreatePtrToInt(&Handle, B.getInt64Ty())), Own.Mark));
}

} // namespace gridfold
