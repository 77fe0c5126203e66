/// \file
/// The host code that picks a variant.
///
/// Soundness: the guard reads the very values that the runtime is about to be given, and tests
/// everything that the variant assumes. Any other launch keeps the original's handle, and so does
/// every launch that the program could tell apart: one in a graph whose nodes the program can see
/// or change, and one whose original the runtime may take from another file, with other variables.

#include "gridfold/Variants/Dispatch.h"

#include "ProcessTests.h"
#include "gridfold/Launch/KernelNames.h"

#include "llvm/ADT/Statistic.h"

#define DEBUG_TYPE "gridfold-guards"
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
STATISTIC(NumGuarded, "Launches that were given a guard");

using namespace llvm;

namespace gridfold {
namespace {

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

/// Takes hipLaunchKernel's operands and a LaunchKind, and returns the handle to launch. If it has
/// Words, it takes their address in place of the arguments.
struct Pick {
  Function *Code = nullptr;
  uint64_t Words = 0;
  /// The handle of each variant, and whether it can be launched with dynamic LDS.
  SmallVector<std::pair<GlobalVariable *, bool>, 1> Variants = {};
};

/// What all the picks of a module share.
struct Common {
  Function *IsSwitchedOn;
  Function *FateOf;
  uint64_t UnitTag;
};

Pick buildPick(GlobalVariable &Original, const Registration &Registered, ArrayRef<Route> Routes,
               const Common &Unit) {
  Module &M = *Original.getParent();
  SmallVector<Type *> Parameters(plainLaunchType(M.getContext())->params());
  Parameters.push_back(Type::getInt8Ty(M.getContext()));
  TestBuilder B(M, Original.getType(), Parameters, "gridfold.pick." + Original.getName());
  BasicBlock *KeepOriginal = B.Otherwise = B.returning(&Original);
  B.require(B.CreateCall(Unit.IsSwitchedOn));
  // Other definitions of a template are the same code, but each has its own file's variables.
  if (Original.hasExternalLinkage() && !Original.hasHiddenVisibility())
    B.require(B.CreateLoad(B.getInt1Ty(), buildIsOnlyDefinition(Original)));
  else if (Original.isWeakForLinker())
    B.require(B.CreateLoad(B.getInt1Ty(), buildIsFirstRegistered(Original, Registered)));
  auto Named = [&](auto Enumerator) { return B.getInt8(static_cast<uint8_t>(Enumerator)); };
  Value *How = B.function()->getArg(Parameters.size() - 1);
  B.require(B.CreateICmpNE(How, Named(LaunchKind::Unknown)));

  auto Operand = [&](LaunchOperand Which) { return B.function()->getArg(Which); };
  Pick Result{B.function()};
  for (const Route &R : Routes)
    Result.Words = std::max(Result.Words, wordsFor(R.Passed));
  Value *Given = Operand(Arguments);
  const HostLaunch Actual{unpackSizes(B, Operand(BlockXY), Operand(BlockZ)),
                          unpackSizes(B, Operand(GridXY), Operand(GridZ)), Operand(SharedBytes),
                          Result.Words == 0 ? Given : B.CreateLoad(B.getPtrTy(), Given)};
  for (const Route &R : Routes) {
    const std::string Suffix = variantSuffix(Unit.UnitTag, R.Slot);
    // Not constant, so that nothing merges it with another handle.
    auto *Variant = new GlobalVariable(M, Original.getValueType(), /*isConstant=*/false,
                                       GlobalValue::InternalLinkage, Original.getInitializer(),
                                       Original.getName() + Suffix);
    registerLike(Registered, *Variant, (Registered.DeviceName + Suffix).str());
    Result.Variants.emplace_back(Variant, R.Guard.MayUseDynamicLds);
    B.Otherwise = B.newBlock();
    if (!R.KeepsBlocks)
      B.require(B.CreateICmpNE(How, Named(LaunchKind::Cooperative)));
    for (auto Kind : GuardKinds)
      Kind().test(R.Guard, Actual, B);
    passValues(R.Passed, Actual, Given, B);
    // An update brings its own kernel, but newer runtimes test its sizes against the node's old
    // one.
    Value *IsSafe =
        B.CreateICmpULE(B.CreateCall(Unit.FateOf, {How, Operand(Stream)}),
                        Named(R.HasRoomForAll ? GraphUse::Updates : GraphUse::Launches));
    B.CreateRet(B.CreateSelect(IsSafe, Variant, &Original));
    B.SetInsertPoint(B.Otherwise);
  }
  B.CreateBr(KeepOriginal);
  return Result;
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

/// A function's launches share their words, since each is done with them when it returns.
class Rooms {
public:
  Value *in(Function &F, uint64_t Words) {
    AllocaInst *&Room = ByFunction[&F];
    Type *Wanted = ArrayType::get(Type::getInt64Ty(F.getContext()), Words);
    if (!Room)
      Room = IRBuilder<>(&F.getEntryBlock(), F.getEntryBlock().begin()).CreateAlloca(Wanted);
    else if (Room->getAllocatedType()->getArrayNumElements() < Words)
      Room->setAllocatedType(Wanted);
    return Room;
  }

private:
  DenseMap<const Function *, AllocaInst *> ByFunction;
};

void guard(CallBase &Call, LaunchCall &Launch, const Pick &With, Rooms &Stack) {
  IRBuilder<> B(&Call);
  auto Operands = Launch.Operands;
  Operands.push_back(Launch.Kind);
  if (usesPerThreadStream(Call))
    Operands[Stream] = perThreadStream(B, Operands[Stream]);
  if (With.Words != 0) {
    Value *Room = Stack.in(*Call.getFunction(), With.Words);
    B.CreateStore(std::exchange(Operands[Arguments], Room), Room);
  }
  // It may now be given the address of something in this frame.
  if (auto *Plain = dyn_cast<CallInst>(&Call); Plain && Plain->isTailCall())
    Plain->setTailCall(false);
  Value *Picked = B.CreateCall(With.Code, Operands);
  Launch.redirect(Picked, With.Words == 0 ? Operands[Arguments]
                                          : B.CreateLoad(B.getPtrTy(), Operands[Arguments]));
  keepOwnCopy(*Call.getFunction());
  ++NumGuarded;
}

/// Has \p Call, which gives a kernel a setting, first give it to the kernel's variants.
///
/// Soundness: each such call fails only if the program's own then fails in the same way. The one
/// test that depends on the kernel is of dynamic against static LDS, and a variant that can get
/// dynamic LDS has the static LDS of its original.
void forwardSetting(CallBase &Call, const Picks &Candidates) {
  constexpr unsigned MaxDynamicLdsAttribute = 8;
  TestBuilder B(*Call.getModule(), Type::getVoidTy(Call.getContext()),
                Call.getFunctionType()->params(), "gridfold.forward");
  SmallVector<Value *> Operands(make_pointer_range(B.function()->args()));
  for (const auto &[Original, Each] : Candidates) {
    for (const auto &[Variant, MayUseDynamicLds] : Each.Variants) {
      B.Otherwise = B.newBlock();
      B.require(B.CreateICmpEQ(B.function()->getArg(0), Original));
      if (!MayUseDynamicLds && Operands.size() == 3)
        B.require(B.CreateICmpNE(Operands[1],
                                 ConstantInt::get(Operands[1]->getType(), MaxDynamicLdsAttribute)));
      Operands.front() = Variant;
      B.CreateCall(Call.getCalledFunction(), Operands);
      B.CreateBr(B.Otherwise);
      B.SetInsertPoint(B.Otherwise);
    }
  }
  B.CreateRetVoid();
  IRBuilder<>(&Call).CreateCall(B.function(), SmallVector<Value *>(Call.args()));
  keepOwnCopy(*Call.getFunction());
}

void forwardSettings(Module &M, const Picks &All, const Picks &Escaping) {
  for (StringRef Name :
       {"hipFuncSetAttribute", "hipFuncSetCacheConfig", "hipFuncSetSharedMemConfig"}) {
    for (CallBase *Call : callsOf(M.getFunction(Name))) {
      if (Call->arg_size() < 2 || !Call->getArgOperand(0)->getType()->isPointerTy() ||
          !Call->getArgOperand(1)->getType()->isIntegerTy())
        continue;
      Picks Named;
      if (const auto *Own = All.find(Call->getArgOperand(0)); Own != All.end())
        Named.insert(*Own);
      if (const Picks &Candidates = isa<Constant>(Call->getArgOperand(0)) ? Named : Escaping;
          !Candidates.empty())
        forwardSetting(*Call, Candidates);
    }
  }
}

} // namespace

bool addGuards(Module &M, ArrayRef<ModuleDecisions> Architectures, const GuardSettings &Settings) {
  const std::vector<Route> Routes = agreeOnRoutes(Architectures);
  const SmallVector<CallBase *> Launches = launchCalls(M);
  if (Routes.empty() || Launches.empty())
    return false;
  StringMap<SmallVector<Route, 1>> ByKernel;
  for (const Route &R : Routes)
    ByKernel[R.Kernel].push_back(R);

  const SmallPtrSet<const User *, 16> IsLaunch(Launches.begin(), Launches.end());
  const Common Unit{buildIsSwitchedOn(M), buildFateOf(M), Settings.UnitTag};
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
    All[Original] = buildPick(*Original, Registered, Own->second, Unit);
    if (Escapes)
      Escaping[Original] = All[Original];
  }

  Pick PickAny;
  Rooms Stack;
  for (CallBase *Call : Launches) {
    // Such a call ends this frame first.
    if (Call->isMustTailCall())
      continue;
    LaunchCall Launch(*Call, /*IsExecuted=*/true);
    Value *Launched = Launch.Operands[Handle];
    if (All.contains(Launched))
      guard(*Call, Launch, All[Launched], Stack);
    else if (!isa<Constant>(Launched) && !Escaping.empty())
      guard(*Call, Launch, PickAny = PickAny.Code ? PickAny : buildPickAny(M, Escaping), Stack);
  }
  forwardSettings(M, All, Escaping);
  return true;
}

} // namespace gridfold
