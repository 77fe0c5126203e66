/// \file
/// The host code that picks a variant.
///
/// Soundness: the guard reads the very values that the runtime is about to be given, and tests
/// everything that the variant assumes. Any other launch keeps the original's handle, and so does
/// every launch that the program could tell apart: one that a graph captures, since the graph
/// would show the handle and let its sizes be changed, and one whose original the runtime may take
/// from another shared library.

#include "gridfold/Variants/Dispatch.h"
#include "gridfold/HIPHost/HipRuntime.h"
#include "gridfold/Launch/GuardKind.h"
#include "gridfold/Launch/KernelNames.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

#define DEBUG_TYPE "gridfold-guards"
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
STATISTIC(NumGuarded, "Launches that were given a guard");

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

/// `bool(stream)`: true if a launch on the stream certainly runs now, and not in a graph.
///
/// It leaves no trace in the thread's last error. Up to HIP 6 every call replaces that error, as
/// the launch is about to. From HIP 7 only a failure does, and it stays until it is fetched. The
/// query fails only for a stream that is not valid, on which the launch then fails too.
Function *buildRunsDirectly(Module &M) {
  TestBuilder B(M, Type::getInt1Ty(M.getContext()), PointerType::getUnqual(M.getContext()),
                "gridfold.runs_directly");
  Type *Int = B.getInt32Ty();
  Value *Stream = B.function()->getArg(0);
  Value *Status = B.CreateAlloca(Int);
  // The legacy default stream cannot be captured, and asking can fail while another stream is.
  B.Otherwise = B.returning(B.getTrue());
  B.require(B.CreateNot(isDefaultStream(B, Stream)));
  Value *Pending = call(B, "hipPeekAtLastError", Int);
  B.CreateStore(B.getInt32(0), Status);
  B.Otherwise = B.newBlock();
  B.require(B.CreateIsNull(call(B, "hipStreamIsCapturing", Int, {Stream, Status})));
  B.CreateRet(B.CreateIsNull(B.CreateLoad(Int, Status)));

  B.SetInsertPoint(B.Otherwise);
  B.Otherwise = B.returning(B.getFalse());
  B.require(B.CreateIsNull(Pending));
  call(B, "hipGetLastError", Int);
  B.CreateBr(B.Otherwise);
  return B.function();
}

/// A flag that start-up sets if no other loaded object defines the kernel of \p Handle.
///
/// Objects that export the same kernel share the handle of the first in the search order, and the
/// runtime runs the code of whichever registers it first. Neither need be ours, nor have been built
/// with gridfold. One that is earlier in that order has taken the name from us, and `dlsym` finds
/// one that is later. One that is loaded afterwards also registers afterwards.
GlobalVariable *buildIsOnlyDefinition(GlobalVariable &Handle) {
  Module &M = *Handle.getParent();
  TestBuilder B(M, Type::getVoidTy(M.getContext()), {}, "gridfold.claim." + Handle.getName());
  auto *Flag = new GlobalVariable(M, B.getInt1Ty(), /*isConstant=*/false,
                                  GlobalValue::InternalLinkage, B.getFalse(), "gridfold.is_ours");
  B.Otherwise = B.returning(nullptr);
  B.require(B.CreateICmpEQ(
      &Handle, GlobalAlias::create(GlobalValue::PrivateLinkage, "gridfold.own", &Handle)));
  // An old C library has these two in libdl, which the program need not link.
  auto Weak = [&](StringRef Name, ArrayRef<Type *> Parameters) {
    if (!M.getNamedValue(Name))
      Function::Create(FunctionType::get(B.getPtrTy(), Parameters, false),
                       GlobalValue::ExternalWeakLinkage, Name, M);
    B.require(B.CreateIsNotNull(M.getNamedValue(Name)));
  };
  Weak("dlsym", {B.getPtrTy(), B.getPtrTy()});
  Weak("dlerror", {});
  Value *RtldNext = B.CreateIntToPtr(Constant::getAllOnesValue(B.getInt64Ty()), B.getPtrTy());
  B.require(B.CreateIsNull(
      call(B, "dlsym", B.getPtrTy(), {RtldNext, B.CreateGlobalString(Handle.getName())})));
  call(B, "dlerror", B.getPtrTy());
  B.CreateStore(B.getTrue(), Flag);
  B.CreateRetVoid();
  constexpr int DefaultPriority = 65535;
  appendToGlobalCtors(M, B.function(), DefaultPriority);
  return Flag;
}

/// Where the host passes values, a launch has this on its stack, in words of 8 bytes: the address
/// of the array of arguments, which the guard may replace, then a longer array, then the values.
uint64_t wordsFor(const HostValues &Passed) {
  return Passed.List.empty() ? 0 : 1 + Passed.After + 2 * Passed.List.size();
}

/// It leaves the guard if a value cannot be computed. The runtime copies the arguments before the
/// launch returns, and an original ignores those after its own.
void passValues(const HostValues &Passed, const HostLaunch &Actual, Value *Room, TestBuilder &B) {
  auto Word = [&](Value *Array, uint64_t Index) {
    return B.CreateConstGEP1_64(B.getInt64Ty(), Array, Index);
  };
  auto Address = [&](uint64_t Index) {
    return B.CreateLoad(B.getPtrTy(), Word(Actual.Arguments, Index));
  };
  auto Leaf = [&](const HostValue &V) -> Value * {
    if (V.Is != HostValue::Argument)
      return (V.Is == HostValue::Block ? Actual.Block : Actual.Grid)[V.Number];
    Value *Field = B.CreatePtrAdd(Address(V.Number), B.getInt64(V.Offset));
    return B.CreateFreeze(B.CreateAlignedLoad(B.getIntNTy(V.Bits), Field, Align(1)));
  };
  auto Require = [&](Value *Condition) { B.require(Condition); };
  if (Passed.List.empty() && Passed.Conditions.empty())
    return;
  B.require(B.CreateIsNotNull(Actual.Arguments));
  HostValueBuilder Values{B, Leaf, Require};
  for (const HostValue &Condition : Passed.Conditions)
    Values.build(Condition);
  if (Passed.List.empty())
    return;
  Value *Longer = Word(Room, 1);
  for (const auto &[Index, V] : enumerate(Passed.List)) {
    Value *Place = Word(Longer, Passed.After + Passed.List.size() + Index);
    B.CreateStore(Values.build(V), Place);
    B.CreateStore(Place, Word(Longer, Passed.After + Index));
  }
  for (uint64_t Index = 0; Index < Passed.After; ++Index)
    B.CreateStore(Address(Index), Word(Longer, Index));
  B.CreateStore(Longer, Room);
}

/// Takes hipLaunchKernel's operands, and returns the handle to launch. If it has Words, it takes
/// their address in place of the arguments.
struct Pick {
  Function *Code = nullptr;
  uint64_t Words = 0;
};

Pick buildPick(GlobalVariable &Original, const Registration &Registered, ArrayRef<Route> Routes,
               FunctionType *LaunchType, Function *RunsDirectly, uint64_t UnitTag) {
  Module &M = *Original.getParent();
  TestBuilder B(M, Original.getType(), LaunchType->params(), "gridfold.pick." + Original.getName());
  BasicBlock *KeepOriginal = B.Otherwise = B.returning(&Original);
  // Other definitions of a template are the same code, and it has no variants if it has state.
  if (Original.hasExternalLinkage() && !Original.hasHiddenVisibility())
    B.require(B.CreateLoad(B.getInt1Ty(), buildIsOnlyDefinition(Original)));

  auto Operand = [&](LaunchOperand Which) { return B.function()->getArg(Which); };
  uint64_t Words = 0;
  for (const Route &R : Routes)
    Words = std::max(Words, wordsFor(R.Passed));
  Value *Given = Operand(Arguments);
  const HostLaunch Actual{unpackSizes(B, Operand(BlockXY), Operand(BlockZ)),
                          unpackSizes(B, Operand(GridXY), Operand(GridZ)), Operand(SharedBytes),
                          Words == 0 ? Given : B.CreateLoad(B.getPtrTy(), Given)};
  for (const Route &R : Routes) {
    const std::string Suffix = variantSuffix(UnitTag, R.Slot);
    // Not constant, so that nothing merges it with another handle.
    auto *Variant = new GlobalVariable(M, Original.getValueType(), /*isConstant=*/false,
                                       GlobalValue::InternalLinkage, Original.getInitializer(),
                                       Original.getName() + Suffix);
    registerLike(Registered, *Variant, (Registered.DeviceName + Suffix).str());
    B.Otherwise = B.newBlock();
    for (auto Kind : GuardKinds)
      Kind().test(R.Guard, Actual, B);
    passValues(R.Passed, Actual, Given, B);
    B.CreateRet(B.CreateSelect(B.CreateCall(RunsDirectly, Operand(Stream)), Variant, &Original));
    B.SetInsertPoint(B.Otherwise);
  }
  B.CreateBr(KeepOriginal);
  return {B.function(), Words};
}

using Picks = SmallMapVector<Value *, Pick, 4>;

/// As a pick, for a handle that is known only when the program runs.
Pick buildPickAny(Module &M, const Picks &Escaping) {
  FunctionType *Type = Escaping.front().second.Code->getFunctionType();
  TestBuilder B(M, Type->getReturnType(), Type->params(), "gridfold.pick");
  uint64_t Words = 0;
  for (const Pick &Each : make_second_range(Escaping))
    Words = std::max(Words, Each.Words);
  for (const auto &[Original, Each] : Escaping) {
    SmallVector<Value *> Operands(make_pointer_range(B.function()->args()));
    B.Otherwise = B.newBlock();
    B.require(B.CreateICmpEQ(Operands[Handle], Original));
    if (Words != 0 && Each.Words == 0)
      Operands[Arguments] = B.CreateLoad(B.getPtrTy(), Operands[Arguments]);
    B.CreateRet(B.CreateCall(Each.Code, Operands));
    B.SetInsertPoint(B.Otherwise);
  }
  B.CreateRet(B.function()->getArg(Handle));
  return {B.function(), Words};
}

/// Of an inline function the linker keeps one copy, which has at most one file's guards. So this
/// file's calls must go to its own copy, and likewise the calls of its inline callers.
///
/// Soundness: all copies do the same, and none can be told from another while only called.
void keepOwnCopy(Function &Guarded) {
  SmallVector<Function *> Pending{&Guarded};
  while (!Pending.empty()) {
    Function &F = *Pending.pop_back_val();
    if (!F.hasLinkOnceODRLinkage() || F.hasAddressTaken() ||
        (F.hasComdat() && F.getComdat()->getUsers().size() != 1))
      continue;
    F.setLinkage(GlobalValue::InternalLinkage);
    F.setComdat(nullptr);
    for (CallBase *Call : callsOf(&F))
      Pending.push_back(Call->getFunction());
  }
}

void guard(CallBase &Launch, const Pick &With) {
  // Such a call ends this frame first.
  if (With.Words != 0 && Launch.isMustTailCall())
    return;
  IRBuilder<> B(&Launch);
  SmallVector<Value *> Operands(Launch.args());
  if (usesPerThreadStream(Launch))
    Operands[Stream] = B.CreateSelect(isDefaultStream(B, Operands[Stream]),
                                      B.CreateIntToPtr(B.getInt64(PerThreadStream), B.getPtrTy()),
                                      Operands[Stream]);
  if (With.Words != 0) {
    BasicBlock &Entry = Launch.getFunction()->getEntryBlock();
    Value *Room =
        IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(ArrayType::get(B.getInt64Ty(), With.Words));
    B.CreateStore(std::exchange(Operands[Arguments], Room), Room);
    if (auto *Call = dyn_cast<CallInst>(&Launch); Call && Call->isTailCall())
      Call->setTailCall(false);
  }
  Launch.setArgOperand(Handle, B.CreateCall(With.Code, Operands));
  if (With.Words != 0)
    Launch.setArgOperand(Arguments, B.CreateLoad(B.getPtrTy(), Operands[Arguments]));
  keepOwnCopy(*Launch.getFunction());
  ++NumGuarded;
}

} // namespace

bool addGuards(Module &M, ArrayRef<Route> Routes, uint64_t UnitTag) {
  const SmallVector<CallBase *> Launches = launchCalls(M);
  if (Routes.empty() || Launches.empty())
    return false;
  StringMap<SmallVector<Route, 1>> ByKernel;
  for (const Route &R : Routes)
    ByKernel[R.Kernel].push_back(R);

  const SmallPtrSet<const User *, 16> IsLaunch(Launches.begin(), Launches.end());
  Function *RunsDirectly = buildRunsDirectly(M);
  Picks All;
  Picks Escaping;
  for (auto &[Original, Registered] : registeredKernels(M)) {
    const auto Own = ByKernel.find(sourceName(Registered.DeviceName));
    if (Own == ByKernel.end() || isVariantName(Registered.DeviceName) ||
        !Original->hasInitializer())
      continue;
    const bool Escapes = count_if(Original->users(), [&](const User *U) {
                           return !IsLaunch.contains(U);
                         }) > 1; // One use registers it.
    All[Original] = buildPick(*Original, Registered, Own->second,
                              Launches.front()->getFunctionType(), RunsDirectly, UnitTag);
    if (Escapes)
      Escaping[Original] = All[Original];
  }

  Pick PickAny;
  for (CallBase *Launch : Launches) {
    Value *Launched = Launch->getArgOperand(Handle);
    if (All.contains(Launched))
      guard(*Launch, All[Launched]);
    else if (!isa<Constant>(Launched) && !Escaping.empty())
      guard(*Launch, PickAny = PickAny.Code ? PickAny : buildPickAny(M, Escaping));
  }
  return true;
}

} // namespace gridfold
