#include "ProcessTests.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace gridfold {
namespace {

/// The values of hipStreamLegacy and hipStreamPerThread. The null stream is below both.
constexpr uint64_t LegacyStream = 1;
constexpr uint64_t PerThreadStream = 2;

CallInst *call(TestBuilder &B, StringRef Name, Type *Result, ArrayRef<Value *> Operands = {}) {
  const auto Types = map_to_vector(Operands, std::mem_fn(&Value::getType));
  return B.CreateCall(
      B.function()->getParent()->getOrInsertFunction(Name, FunctionType::get(Result, Types, false)),
      Operands);
}

Value *isDefaultStream(IRBuilderBase &B, Value *Stream) {
  return B.CreateICmpULE(B.CreatePtrToInt(Stream, B.getInt64Ty()), B.getInt64(LegacyStream));
}

/// Leaves unless the process has this function, which returns a pointer.
void requireFunction(TestBuilder &B, StringRef Name, ArrayRef<Type *> Parameters) {
  Module &M = *B.function()->getParent();
  if (!M.getNamedValue(Name))
    Function::Create(FunctionType::get(B.getPtrTy(), Parameters, false),
                     GlobalValue::ExternalWeakLinkage, Name, M);
  B.require(B.CreateIsNotNull(M.getNamedValue(Name)));
}

GlobalVariable *newFlag(Module &M) {
  ConstantInt *No = ConstantInt::getFalse(M.getContext());
  return new GlobalVariable(M, No->getType(), /*isConstant=*/false, GlobalValue::InternalLinkage,
                            No, "gridfold.is_ours");
}

/// One word for all the files of a program or a library, which may come from different releases.
/// So a new meaning needs a new name. Threads that race to fill it in store the same.
class SharedWord {
public:
  SharedWord(TestBuilder &B, StringRef Name) : B(B) {
    Module &M = *B.function()->getParent();
    Word = new GlobalVariable(M, B.getInt64Ty(), /*isConstant=*/false,
                              GlobalValue::LinkOnceODRLinkage, B.getInt64(0), Name);
    Word->setVisibility(GlobalValue::HiddenVisibility);
    Word->setComdat(M.getOrInsertComdat(Name));
  }
  Value *load() const {
    LoadInst *Load = B.CreateLoad(B.getInt64Ty(), Word);
    Load->setAtomic(AtomicOrdering::Monotonic);
    return Load;
  }
  void store(Value *V) const { B.CreateStore(V, Word)->setAtomic(AtomicOrdering::Monotonic); }

private:
  TestBuilder &B;
  GlobalVariable *Word;
};

Value *at(IRBuilderBase &B, Value *Pointer, uint64_t Offset) {
  return B.CreatePtrAdd(Pointer, B.getInt64(Offset));
}

/// The first element of an array that \p Matches. It leaves if one for which \p Goes fails is
/// first.
Value *seek(TestBuilder &B, Value *First, uint64_t Stride, function_ref<Value *(Value *)> Goes,
            function_ref<Value *(Value *)> Matches) {
  BasicBlock *Before = B.GetInsertBlock();
  BasicBlock *Loop = B.newBlock();
  B.CreateBr(Loop);
  B.SetInsertPoint(Loop);
  PHINode *Element = B.CreatePHI(B.getPtrTy(), 2);
  Element->addIncoming(First, Before);
  B.require(Goes(Element));
  Element->addIncoming(at(B, Element, Stride), B.GetInsertBlock());
  BasicBlock *Found = B.newBlock();
  B.CreateCondBr(Matches(Element), Found, Loop);
  B.SetInsertPoint(Found);
  return Element;
}

struct Import {
  StringLiteral NamePart;
  GraphUse Use;
};

/// The first is imported by every file with kernels, unless the runtime is linked statically. Then
/// nothing shows what the program calls.
constexpr auto Imports = std::to_array<Import>({
    {"__hipRegisterFunction", GraphUse::Edits},
    {"hipGraphExecUpdate", GraphUse::Updates},
    {"KernelNodeGetParams", GraphUse::Edits},
    {"KernelNodeSetParams", GraphUse::Edits},
    {"KernelNodeSetAttribute", GraphUse::Edits},
    {"KernelNodeCopyAttributes", GraphUse::Edits},
    {"hipGraphNodeSetParams", GraphUse::Edits},
    {"hipGraphExecNodeSetParams", GraphUse::Edits},
    {"hipGetProcAddress", GraphUse::Edits},
});

/// The callback for dl_iterate_phdr. Its data is the loader's count of the objects that it has ever
/// loaded, and then for each of the Imports, the objects whose symbol names have it. It ends the
/// walk if the first is as it was.
Function *buildCountImports(Module &M) {
  PointerType *Pointer = PointerType::getUnqual(M.getContext());
  Type *Word = Type::getInt64Ty(M.getContext());
  TestBuilder B(M, Type::getInt32Ty(M.getContext()), {Pointer, Word, Pointer},
                "gridfold.count_imports");
  // Offsets in a dl_phdr_info.
  constexpr unsigned HeadersAt = 16, CountAt = 24, LoadsAt = 32;
  Value *Object = B.function()->getArg(0);
  Value *Counts = B.function()->getArg(2);
  auto Load = [&](Type *T, Value *From, uint64_t Offset) {
    return B.CreateLoad(T, at(B, From, Offset));
  };
  Value *Loads = Load(Word, Object, LoadsAt);
  B.Otherwise = B.returning(B.getInt32(1));
  B.require(B.CreateICmpNE(Loads, Load(Word, Counts, 0)));
  B.CreateStore(Loads, at(B, Counts, 8));

  B.Otherwise = B.returning(B.getInt32(0));
  Value *Base = Load(Word, Object, 0);
  Value *Headers = Load(Pointer, Object, HeadersAt);
  Value *End = B.CreatePtrAdd(Headers, B.CreateMul(B.wide(Load(B.getInt16Ty(), Object, CountAt)),
                                                   B.getInt64(sizeof(ELF::Elf64_Phdr))));
  Value *Header = seek(
      B, Headers, sizeof(ELF::Elf64_Phdr), [&](Value *H) { return B.CreateICmpNE(H, End); },
      [&](Value *H) {
        return B.CreateICmpEQ(Load(B.getInt32Ty(), H, 0), B.getInt32(ELF::PT_DYNAMIC));
      });
  Value *Entries = B.CreateIntToPtr(
      B.CreateAdd(Base, Load(Word, Header, offsetof(ELF::Elf64_Phdr, p_vaddr))), Pointer);
  auto Tagged = [&](uint64_t Tag) {
    return Load(Word,
                seek(
                    B, Entries, sizeof(ELF::Elf64_Dyn),
                    [&](Value *E) { return B.CreateIsNotNull(Load(Word, E, 0)); },
                    [&](Value *E) { return B.CreateICmpEQ(Load(Word, E, 0), B.getInt64(Tag)); }),
                8);
  };
  // The loader adds the base to this address only where it can write it.
  Value *Names = Tagged(ELF::DT_STRTAB);
  Names = B.CreateIntToPtr(
      B.CreateSelect(B.CreateICmpULT(Names, Base), B.CreateAdd(Names, Base), Names), Pointer);
  Value *Size = Tagged(ELF::DT_STRSZ);
  for (const auto &[Index, Each] : enumerate(Imports)) {
    Value *Found =
        call(B, "memmem", Pointer,
             {Names, Size, B.CreateGlobalString(Each.NamePart), B.getInt64(Each.NamePart.size())});
    Value *Count = at(B, Counts, 8 * (2 + Index));
    B.CreateStore(B.CreateAdd(B.CreateLoad(Word, Count), B.wide(B.CreateIsNotNull(Found))), Count);
  }
  B.CreateBr(B.Otherwise);
  return B.function();
}

/// `GraphUse()`. Code that gridfold never saw may be handed a graph, so this looks at the dynamic
/// symbols of every loaded object. The runtime has each name once, so a second object imports it.
Function *buildGraphUse(Module &M) {
  TestBuilder B(M, Type::getInt8Ty(M.getContext()), {}, "gridfold.graph_use");
  // The loader's count at the last look, and in the lowest byte what was found.
  const SharedWord Last(B, "gridfold.last_graph_use");
  auto *Words = ArrayType::get(B.getInt64Ty(), 2 + Imports.size());
  Value *Counts = B.CreateAlloca(Words);
  B.CreateStore(Constant::getNullValue(Words), Counts);
  Value *Before = Last.load();
  B.CreateStore(B.CreateLShr(Before, 8), Counts);
  B.Otherwise = B.returning(B.CreateTrunc(Before, B.getInt8Ty()));
  B.require(
      B.CreateIsNull(call(B, "dl_iterate_phdr", B.getInt32Ty(), {buildCountImports(M), Counts})));
  Value *Use = B.getInt64(0);
  for (const auto &[Index, Each] : enumerate(Imports)) {
    Value *Count = B.CreateLoad(B.getInt64Ty(), at(B, Counts, 8 * (2 + Index)));
    Value *Applies =
        B.CreateICmp(Index == 0 ? CmpInst::ICMP_ULT : CmpInst::ICMP_UGE, Count, B.getInt64(2));
    Use = B.CreateSelect(
        Applies,
        B.CreateBinaryIntrinsic(Intrinsic::umax, Use, B.getInt64(static_cast<uint8_t>(Each.Use))),
        Use);
  }
  Last.store(B.CreateOr(B.CreateShl(B.CreateLoad(B.getInt64Ty(), at(B, Counts, 8)), 8), Use));
  B.CreateRet(B.CreateTrunc(Use, B.getInt8Ty()));
  return B.function();
}

/// One constructor calls them all, since LLVM copies the whole list to add to it.
void runAtStart(Function &F) {
  constexpr StringLiteral Name = "gridfold.start";
  constexpr int DefaultPriority = 65535;
  Module &M = *F.getParent();
  if (!M.getFunction(Name)) {
    TestBuilder B(M, F.getReturnType(), {}, Name);
    B.CreateRetVoid();
    appendToGlobalCtors(M, B.function(), DefaultPriority);
  }
  IRBuilder<>(M.getFunction(Name)->getEntryBlock().getTerminator()).CreateCall(&F);
}

} // namespace

Function *buildIsSwitchedOn(Module &M) {
  constexpr uint64_t On = 1, Off = 2;
  TestBuilder B(M, Type::getInt1Ty(M.getContext()), {}, "gridfold.is_switched_on");
  const SharedWord Switch(B, "gridfold.switch");
  Value *Known = Switch.load();
  B.Otherwise = B.returning(B.CreateICmpEQ(Known, B.getInt64(On)));
  B.require(B.CreateIsNull(Known));
  Value *Text = call(B, "getenv", B.getPtrTy(), B.CreateGlobalString("GRIDFOLD_VARIANTS"));
  Text = B.CreateSelect(B.CreateIsNull(Text), B.CreateGlobalString(""), Text);
  Value *IsOn =
      B.CreateIsNotNull(call(B, "strcmp", B.getInt32Ty(), {Text, B.CreateGlobalString("0")}));
  Switch.store(B.CreateSelect(IsOn, B.getInt64(On), B.getInt64(Off)));
  B.CreateRet(IsOn);
  return B.function();
}

Value *perThreadStream(IRBuilderBase &B, Value *Stream) {
  return B.CreateSelect(isDefaultStream(B, Stream),
                        B.CreateIntToPtr(B.getInt64(PerThreadStream), B.getPtrTy()), Stream);
}

// It leaves no trace in the thread's last error. Up to HIP 6 every call replaces that error, as
// the launch is about to. From HIP 7 only a failure does, and it stays until it is fetched. The
// query fails only for a stream that is not valid, on which the launch then fails too.
Function *buildFateOf(Module &M) {
  Type *Byte = Type::getInt8Ty(M.getContext());
  TestBuilder B(M, Byte, {Byte, PointerType::getUnqual(M.getContext())}, "gridfold.fate_of");
  auto Named = [&](auto Enumerator) { return B.getInt8(static_cast<uint8_t>(Enumerator)); };
  Type *Int = B.getInt32Ty();
  Value *Stream = B.function()->getArg(1);
  Value *Status = B.CreateAlloca(Int);
  BasicBlock *RunsNow = B.returning(Named(GraphUse::Launches));
  BasicBlock *InGraph = B.Otherwise = B.newBlock();
  B.require(B.CreateICmpNE(B.function()->getArg(0), Named(LaunchKind::Node)));
  // The legacy default stream cannot be captured, and asking can fail while another stream is.
  B.Otherwise = RunsNow;
  B.require(B.CreateNot(isDefaultStream(B, Stream)));
  Value *Pending = call(B, "hipPeekAtLastError", Int);
  B.CreateStore(B.getInt32(0), Status);
  B.Otherwise = B.newBlock();
  B.require(B.CreateIsNull(call(B, "hipStreamIsCapturing", Int, {Stream, Status})));
  B.CreateCondBr(B.CreateIsNull(B.CreateLoad(Int, Status)), RunsNow, InGraph);

  B.SetInsertPoint(B.Otherwise);
  B.Otherwise = B.returning(Named(GraphUse::Edits));
  B.require(B.CreateIsNull(Pending));
  call(B, "hipGetLastError", Int);
  B.CreateBr(B.Otherwise);

  B.SetInsertPoint(InGraph);
  B.CreateRet(B.CreateCall(buildGraphUse(M)));
  return B.function();
}

// Objects that export the same kernel share the handle of the first in the search order, and the
// runtime runs the code of whichever registers it first. Neither need be ours, nor have been built
// with gridfold. One that is earlier in that order has taken the name from us, and `dlsym` finds
// one that is later. One that is loaded afterwards also registers afterwards.
GlobalVariable *buildIsOnlyDefinition(GlobalVariable &Handle) {
  Module &M = *Handle.getParent();
  TestBuilder B(M, Type::getVoidTy(M.getContext()), {}, "gridfold.claim." + Handle.getName());
  GlobalVariable *Flag = newFlag(M);
  B.Otherwise = B.returning(nullptr);
  B.require(B.CreateICmpEQ(
      &Handle, GlobalAlias::create(GlobalValue::PrivateLinkage, "gridfold.own", &Handle)));
  // An old C library has these two in libdl, which the program need not link.
  requireFunction(B, "dlsym", {B.getPtrTy(), B.getPtrTy()});
  requireFunction(B, "dlerror", {});
  Value *RtldNext = B.CreateIntToPtr(Constant::getAllOnesValue(B.getInt64Ty()), B.getPtrTy());
  B.require(B.CreateIsNull(
      call(B, "dlsym", B.getPtrTy(), {RtldNext, B.CreateGlobalString(Handle.getName())})));
  call(B, "dlerror", B.getPtrTy());
  B.CreateStore(B.getTrue(), Flag);
  B.CreateRetVoid();
  runAtStart(*B.function());
  return Flag;
}

// The runtime keeps the first registration of a handle, and can name only a handle that it has.
// HIP 5.2 names none before its first launch, which the second question shows.
GlobalVariable *buildIsFirstRegistered(GlobalVariable &Handle, const Registration &Registered) {
  Module &M = *Handle.getParent();
  GlobalVariable *Flag = newFlag(M);
  auto *Registers = dyn_cast<CallInst>(Registered.Where);
  if (!Registers)
    return Flag;
  constexpr StringLiteral NameOf = "hipKernelNameRefByPtr";
  TestBuilder Ask(M, Type::getInt1Ty(M.getContext()), {}, "gridfold.is_registered");
  Ask.Otherwise = Ask.returning(Ask.getFalse());
  requireFunction(Ask, NameOf, {Ask.getPtrTy(), Ask.getPtrTy()});
  Ask.CreateRet(Ask.CreateIsNotNull(
      call(Ask, NameOf, Ask.getPtrTy(), {&Handle, ConstantPointerNull::get(Ask.getPtrTy())})));

  IRBuilder<> B(Registers);
  Value *WasNew = B.CreateNot(B.CreateCall(Ask.function()));
  B.SetInsertPoint(Registers->getNextNode());
  B.CreateStore(B.CreateAnd(WasNew, B.CreateCall(Ask.function())), Flag);
  return Flag;
}

} // namespace gridfold
