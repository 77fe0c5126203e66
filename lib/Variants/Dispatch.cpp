/// \file
/// The host code that picks a variant.
///
/// Soundness: the guard reads the very values that the runtime is about to be given, and tests
/// everything that the variant assumes. Any other launch keeps the original's handle, and so does
/// every launch that the program could tell apart: one that goes into a graph, whose node any code
/// may later read or change; one whose original is another file's copy of the kernel; and a
/// cooperative one that the runtime would refuse for the original.

#include "gridfold/Variants/Dispatch.h"

#include "FirstCopies.h"
#include "InlineHelpers.h"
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

Value *isKind(IRBuilderBase &B, Value *How, LaunchKind Kind) {
  return B.CreateICmpEQ(How, B.getInt8(static_cast<uint8_t>(Kind)));
}

/// What all the picks of a module share.
struct Common {
  Function *IsSwitchedOn;
  /// Each is null if no launch needs it.
  Function *RunsNow;
  Function *IsLinked;
  Function *IsResident;
  const FirstCopies &Copies;
  uint64_t UnitTag;
};

/// The tests that call the runtime, and so come last.
void askRuntime(const Route &R, GlobalVariable &Original, GlobalVariable &Variant,
                const Common &Unit, TestBuilder &B) {
  SmallVector<Value *> Operands(make_pointer_range(B.function()->args()));
  Value *How = Operands.pop_back_val();
  if (Unit.RunsNow) {
    B.require(B.CreateNot(isKind(B, How, LaunchKind::Node)));
    B.require(B.CreateCall(Unit.RunsNow, Operands[Stream]));
  }
  if (R.NeedsLink)
    B.require(B.CreateCall(
        Unit.IsLinked,
        {&Variant,
         new GlobalVariable(*Variant.getParent(), B.getInt8Ty(), /*isConstant=*/false,
                            GlobalValue::InternalLinkage, B.getInt8(0), "gridfold.was_linked")}));
  if (!Unit.IsResident)
    return;
  BasicBlock *Otherwise = std::exchange(B.Otherwise, B.returning(&Variant));
  B.require(isKind(B, How, LaunchKind::Cooperative));
  B.Otherwise = Otherwise;
  Operands[Handle] = &Original;
  B.require(B.CreateCall(Unit.IsResident, Operands));
}

Pick buildPick(GlobalVariable &Original, const Registration &Registered, ArrayRef<Route> Routes,
               const Common &Unit) {
  Module &M = *Original.getParent();
  SmallVector<Type *> Parameters(plainLaunchType(M.getContext())->params());
  Parameters.push_back(Type::getInt8Ty(M.getContext()));
  TestBuilder B(M, Original.getType(), Parameters, "gridfold.pick." + Original.getName());
  BasicBlock *KeepOriginal = B.Otherwise = B.returning(&Original);
  B.require(B.CreateCall(Unit.IsSwitchedOn));
  Unit.Copies.requireOurs(Original, B);
  Value *How = B.function()->getArg(Parameters.size() - 1);
  B.require(B.CreateNot(isKind(B, How, LaunchKind::Unknown)));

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
      B.require(B.CreateNot(isKind(B, How, LaunchKind::Cooperative)));
    for (auto Kind : GuardKinds)
      Kind().test(R.Guard, Actual, B);
    passValues(R.Passed, Actual, Given, B);
    askRuntime(R, Original, *Variant, Unit, B);
    B.CreateRet(Variant);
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
  ++NumGuarded;
}

/// Has \p Call, which gives a kernel a setting, first give it to the kernel's variants.
///
/// Soundness: each such call fails only if the program's own then fails in the same way. The one
/// test that depends on the kernel is of dynamic against static LDS, and a variant that can get
/// dynamic LDS has the static LDS of this file's original. A setting that another file makes is
/// missed. That is safe, because the runtime tests no launch against a setting: it only reports
/// the limit on dynamic LDS, and passes the share of the cache to the GPU as a hint.
void forwardSetting(CallBase &Call, const Picks &Candidates, const FirstCopies &Copies) {
  constexpr unsigned MaxDynamicLdsAttribute = 8;
  TestBuilder B(*Call.getModule(), Type::getVoidTy(Call.getContext()),
                Call.getFunctionType()->params(), "gridfold.forward");
  SmallVector<Value *> Operands(make_pointer_range(B.function()->args()));
  for (const auto &[Original, Each] : Candidates) {
    for (const auto &[Variant, MayUseDynamicLds] : Each.Variants) {
      B.Otherwise = B.newBlock();
      B.require(B.CreateICmpEQ(B.function()->getArg(0), Original));
      Copies.requireOurs(*cast<GlobalVariable>(Original), B);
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
}

void forwardSettings(Module &M, const Picks &All, const Picks &Escaping, const FirstCopies &Copies,
                     InlineHelpers &Helpers) {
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
          !Candidates.empty()) {
        forwardSetting(*Call, Candidates, Copies);
        Helpers.keepOwnCopy(*Call->getFunction());
      }
    }
  }
}

} // namespace

bool addGuards(Module &M, ArrayRef<ModuleDecisions> Architectures, const GuardSettings &Settings) {
  const SmallVector<CallBase *> Launches = launchCalls(M);
  const std::vector<Route> Routes =
      Launches.empty() ? std::vector<Route>() : agreeOnRoutes(Architectures);
  StringMap<SmallVector<Route, 1>> ByKernel;
  for (const Route &R : Routes)
    ByKernel[R.Kernel].push_back(R);

  // This looks at the module as the program wrote it.
  const SmallPtrSet<const User *, 16> IsLaunch(Launches.begin(), Launches.end());
  Registrations Guarded;
  SmallPtrSet<const Value *, 16> Escapes;
  for (const auto &[Original, Registered] : registeredKernels(M)) {
    if (!ByKernel.contains(sourceName(Registered.DeviceName)) ||
        isVariantName(Registered.DeviceName) || Original->isDeclarationForLinker())
      continue;
    Guarded[Original] = Registered;
    // One use registers it.
    if (count_if(Original->users(), [&](const User *U) { return !IsLaunch.contains(U); }) > 1)
      Escapes.insert(Original);
  }
  const FirstCopies Copies(M, Guarded, Architectures);
  if (Guarded.empty())
    return !Copies.empty();

  InlineHelpers Helpers(M);
  const Common Unit{buildIsSwitchedOn(M),
                    Settings.GraphsAreFixed ? nullptr : buildRunsNow(M),
                    any_of(Routes, std::mem_fn(&Route::NeedsLink)) ? buildIsLinked(M) : nullptr,
                    any_of(make_pointee_range(Launches), mayBeCooperative) ? buildIsResident(M)
                                                                           : nullptr,
                    Copies,
                    Settings.UnitTag};
  Picks All;
  Picks Escaping;
  for (const auto &[Original, Registered] : Guarded) {
    All[Original] =
        buildPick(*Original, Registered, ByKernel[sourceName(Registered.DeviceName)], Unit);
    if (Escapes.contains(Original))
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
    else
      continue;
    Helpers.keepOwnCopy(*Call->getFunction());
  }
  forwardSettings(M, All, Escaping, Copies, Helpers);
  return true;
}

} // namespace gridfold
