/// \file
/// The host code that picks a variant.
///
/// Soundness: the guard reads the very values that the runtime is about to be given, and tests
/// everything that the variant assumes. Any other launch keeps the original's handle, and so does
/// every launch that the program could tell apart: one that goes into a graph, whose node any code
/// may later read or change; one whose original is another file's copy of the kernel; and a
/// cooperative one that the runtime would refuse for the original.
///
/// The program's own functions only call a stand-in with the type of the runtime's function, so
/// their frames stay as they are.

#include "gridfold/Variants/Dispatch.h"

#include "FirstCopies.h"
#include "InlineHelpers.h"
#include "NewLaunch.h"
#include "ProcessTests.h"
#include "SharedCode.h"
#include "gridfold/Launch/KernelNames.h"

#include "llvm/ADT/Statistic.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

#define DEBUG_TYPE "gridfold-guards"
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
STATISTIC(NumGuarded, "Launches that were given a guard");

using namespace llvm;

namespace gridfold {
namespace {

/// A pick takes hipLaunchKernel's operands and a LaunchKind, and returns the handle to launch. It
/// gets its record in place of the handle, and the stand-in's words in place of the arguments.
FunctionType *pickType(LLVMContext &Context) {
  SmallVector<Type *> Parameters(plainLaunchType(Context)->params());
  Parameters.push_back(Type::getInt8Ty(Context));
  return FunctionType::get(Parameters[Handle], Parameters, /*isVarArg=*/false);
}

struct Pick {
  /// See SharedCode.
  GlobalVariable *Record = nullptr;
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
  Function *TakesBlock;
  Function *IsResident;
  Function *FillsDevice;
  const FirstCopies &Copies;
  uint64_t UnitTag;
  /// How many answers TakesBlock keeps.
  unsigned Devices;
};

/// The tests that call the runtime, and so come last.
void askRuntime(const Route &R, GlobalVariable &Original, GlobalVariable &Variant,
                const HostLaunch &Made, const Common &Unit, TestBuilder &B) {
  SmallVector<Value *> Operands(make_pointer_range(B.function()->args()));
  Value *How = Operands.pop_back_val();
  if (R.Wide.Factor != 0) {
    Value *Threads = B.getInt64(R.Wide.Threads);
    for (Value *Size : Made.Grid)
      Threads = B.CreateMul(Threads, B.wide(Size));
    B.require(B.CreateCall(Unit.FillsDevice, {Operands[Stream], Threads}));
    Operands[BlockXY] = packSizes(B, Made.Block);
    Operands[BlockZ] = Made.Block[2];
  }
  if (Unit.RunsNow) {
    B.require(B.CreateNot(isKind(B, How, LaunchKind::Node)));
    B.require(B.CreateCall(Unit.RunsNow, Operands[Stream]));
  }
  if (R.MayBeStub) {
    Type *Answers = ArrayType::get(B.getInt16Ty(), Unit.Devices);
    SmallVector<Value *> Asked(Operands);
    Asked[Handle] = &Variant;
    Asked.push_back(new GlobalVariable(*Variant.getParent(), Answers, /*isConstant=*/false,
                                       GlobalValue::InternalLinkage,
                                       Constant::getNullValue(Answers), "gridfold.largest_block"));
    B.require(B.CreateCall(Unit.TakesBlock, Asked));
  }
  if (!Unit.IsResident || R.Wide.Factor != 0)
    return;
  BasicBlock *Otherwise = std::exchange(B.Otherwise, B.returning(&Variant));
  B.require(isKind(B, How, LaunchKind::Cooperative));
  B.Otherwise = Otherwise;
  Operands[Handle] = &Original;
  B.require(B.CreateCall(Unit.IsResident, Operands));
}

Pick buildPick(GlobalVariable &Original, const Registration &Registered, ArrayRef<Route> Routes,
               const Common &Unit, SharedCode &Code) {
  Module &M = *Original.getParent();
  const ArrayRef<Type *> Parameters = pickType(M.getContext())->params();
  TestBuilder B(M, Original.getType(), Parameters, "gridfold.pick");
  BasicBlock *KeepOriginal = B.Otherwise = B.returning(&Original);
  B.require(B.CreateCall(Unit.IsSwitchedOn));
  Unit.Copies.requireOurs(Original, B);
  Value *How = B.function()->getArg(Parameters.size() - 1);
  B.require(B.CreateNot(isKind(B, How, LaunchKind::Unknown)));

  auto Operand = [&](LaunchOperand Which) { return B.function()->getArg(Which); };
  Pick Result;
  Value *Given = Operand(Arguments);
  const HostLaunch Actual{unpackSizes(B, Operand(BlockXY), Operand(BlockZ)),
                          unpackSizes(B, Operand(GridXY), Operand(GridZ)), Operand(SharedBytes),
                          B.CreateLoad(B.getPtrTy(), Given)};
  for (const Route &R : Routes) {
    const std::string Suffix = variantSuffix(Unit.UnitTag, R.Slot);
    // Not constant, so that nothing merges it with another handle.
    auto *Variant = new GlobalVariable(M, Original.getValueType(), /*isConstant=*/false,
                                       GlobalValue::InternalLinkage, Original.getInitializer(),
                                       Original.getName() + Suffix);
    registerLike(Registered, *Variant, (Registered.DeviceName + Suffix).str());
    Result.Variants.emplace_back(Variant, R.Guard.MayUseDynamicLds);
    B.Otherwise = B.newBlock();
    if (R.Wide.Factor != 0)
      B.require(isKind(B, How, LaunchKind::Ordinary));
    else if (!R.KeepsBlocks)
      B.require(B.CreateNot(isKind(B, How, LaunchKind::Cooperative)));
    for (auto Kind : GuardKinds)
      Kind().test(R.Guard, Actual, B);
    const HostLaunch Made = R.Wide.Factor == 0 ? Actual : widenLaunch(R.Wide, Actual, Given, B);
    passValues(R.Passed, Made, Given, B);
    askRuntime(R, Original, *Variant, Made, Unit, B);
    if (R.Wide.Factor != 0)
      setSizes(Made, Given, B);
    B.CreateRet(Variant);
    B.SetInsertPoint(B.Otherwise);
  }
  B.CreateBr(KeepOriginal);
  Code.add(*B.function());
  return Result;
}

using Picks = SmallMapVector<Value *, Pick, 4>;

/// `record *(handle)`, or null if that is none of \p Escaping.
Function *buildFind(Module &M, const Picks &Escaping) {
  PointerType *Pointer = PointerType::getUnqual(M.getContext());
  TestBuilder B(M, Pointer, {Pointer}, "gridfold.find");
  SmallVector<Constant *> Rows;
  for (const auto &[Original, Each] : Escaping)
    Rows.push_back(ConstantStruct::getAnon({cast<Constant>(Original), Each.Record}));
  forEachRow(B, Rows, [&](RowReader Read) {
    B.Otherwise = B.newBlock();
    B.require(B.CreateICmpEQ(Read(0), B.function()->getArg(0)));
    B.CreateRet(Read(1));
    B.SetInsertPoint(B.Otherwise);
  });
  B.CreateRet(ConstantPointerNull::get(Pointer));
  return B.function();
}

/// A function that only passes its arguments on to \p Runtime, and its call of that.
CallInst &newStandIn(Function &Runtime) {
  TestBuilder B(*Runtime.getParent(), Runtime.getReturnType(), Runtime.getFunctionType()->params(),
                "gridfold." + Runtime.getName());
  B.function()->addFnAttr(Attribute::NoInline);
  B.function()->setCallingConv(Runtime.getCallingConv());
  CallInst *Call =
      B.CreateCall(&Runtime, SmallVector<Value *>(make_pointer_range(B.function()->args())));
  Call->setCallingConv(Runtime.getCallingConv());
  B.CreateRet(Call->getType()->isVoidTy() ? nullptr : Call);
  return *Call;
}

/// Without \p Find, it takes a pick's record in place of the handle.
Function *buildGuardedLaunch(Function &Runtime, Function *Find, RoomNeeded Needed) {
  CallInst &Call = newStandIn(Runtime);
  IRBuilder<> B(&Call);
  Value *Room = B.CreateAlloca(ArrayType::get(B.getInt64Ty(), Needed.Words));
  LaunchCall Launch(Call, /*IsExecuted=*/true);
  auto Operands = Launch.Operands;
  Operands.push_back(Launch.Kind);
  if (usesPerThreadStream(Call))
    Operands[Stream] = perThreadStream(B, Operands[Stream]);
  B.CreateStore(std::exchange(Operands[Arguments], Room), Room);
  const auto Sizes = Needed.ForSizes ? offerSizes(Operands, Room, B) : SmallVector<Value *>();
  if (Find) {
    Operands[Handle] = B.CreateCall(Find, Operands[Handle]);
    Instruction *Exit = SplitBlockAndInsertIfThen(B.CreateIsNull(Operands[Handle]),
                                                  Call.getIterator(), /*Unreachable=*/true);
    B.SetInsertPoint(Exit);
    Instruction *Plain = B.Insert(Call.clone());
    B.CreateRet(Plain->getType()->isVoidTy() ? nullptr : Plain);
    Exit->eraseFromParent();
    B.SetInsertPoint(&Call);
  }
  Value *Picked = B.CreateCall(pickType(B.getContext()),
                               B.CreateLoad(B.getPtrTy(), Operands[Handle]), Operands);
  Launch.redirect(Picked, B.CreateLoad(B.getPtrTy(), Room));
  if (Needed.ForSizes)
    Launch.resize(B.CreateLoad(B.getInt64Ty(), Sizes[0]), B.CreateLoad(B.getInt64Ty(), Sizes[1]),
                  B.CreateLoad(B.getInt32Ty(), Sizes[2]));
  return Call.getFunction();
}

void guardLaunches(ArrayRef<CallBase *> Launches, const Picks &All, const Picks &Escaping,
                   RoomNeeded Needed, InlineHelpers &Helpers) {
  DenseMap<std::pair<Function *, Function *>, Function *> StandIns;
  Function *Find = nullptr;
  for (CallBase *Call : Launches) {
    Use *Launched = handleOperand(*Call);
    const bool IsNamed = Launched && isa<Constant>(*Launched);
    if (IsNamed ? !All.contains(*Launched) : Escaping.empty())
      continue;
    if (IsNamed)
      Launched->set(All.find(*Launched)->second.Record);
    else if (!Find)
      Find = buildFind(*Call->getModule(), Escaping);
    const std::pair Key(Call->getCalledFunction(), IsNamed ? nullptr : Find);
    Function *&StandIn = StandIns[Key];
    if (!StandIn)
      StandIn = buildGuardedLaunch(*Key.first, Key.second, Needed);
    Call->setCalledFunction(StandIn);
    Helpers.keepOwnCopy(*Call->getFunction());
    ++NumGuarded;
  }
}

/// A stand-in for \p Runtime, which gives a kernel a setting, that first gives it to the variants.
///
/// Soundness: each such call fails only if the program's own then fails in the same way. The one
/// test that depends on the kernel is of dynamic against static LDS, and a variant that can get
/// dynamic LDS has the static LDS of this file's original. A setting that another file makes is
/// missed. That is safe, because the runtime tests no launch against a setting: it only reports
/// the limit on dynamic LDS, and passes the share of the cache to the GPU as a hint.
Function *buildForward(Function &Runtime, const Picks &Candidates, const FirstCopies &Copies) {
  constexpr unsigned MaxDynamicLdsAttribute = 8;
  TestBuilder B(*Runtime.getParent(), Type::getVoidTy(Runtime.getContext()),
                Runtime.getFunctionType()->params(), "gridfold.forward");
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
      B.CreateCall(&Runtime, Operands);
      B.CreateBr(B.Otherwise);
      B.SetInsertPoint(B.Otherwise);
    }
  }
  B.CreateRetVoid();
  CallInst &Call = newStandIn(Runtime);
  IRBuilder<>(&Call).CreateCall(B.function(), SmallVector<Value *>(Call.args()));
  return Call.getFunction();
}

void forwardSettings(Module &M, const Picks &All, const Picks &Escaping, const FirstCopies &Copies,
                     InlineHelpers &Helpers) {
  for (StringRef Name :
       {"hipFuncSetAttribute", "hipFuncSetCacheConfig", "hipFuncSetSharedMemConfig"}) {
    DenseMap<const Value *, Function *> StandIns;
    for (CallBase *Call : callsOf(M.getFunction(Name))) {
      if (Call->arg_size() < 2 || Call->getFunctionType()->isVarArg() ||
          !Call->getArgOperand(0)->getType()->isPointerTy() ||
          !Call->getArgOperand(1)->getType()->isIntegerTy())
        continue;
      Constant *Kernel = dyn_cast<Constant>(Call->getArgOperand(0));
      Picks Named;
      if (const auto *Own = All.find(Kernel); Own != All.end())
        Named.insert(*Own);
      const Picks &Candidates = Kernel ? Named : Escaping;
      if (Candidates.empty())
        continue;
      Function *&StandIn = StandIns[Kernel];
      if (!StandIn)
        StandIn = buildForward(*Call->getCalledFunction(), Candidates, Copies);
      Call->setCalledFunction(StandIn);
      Helpers.keepOwnCopy(*Call->getFunction());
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
  const RoomNeeded Needed = roomFor(Routes);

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
  const unsigned Devices = Architectures.size() == 1 ? 1 : MaxDevices;
  const Common Unit{
      buildIsSwitchedOn(M),
      Settings.GraphsAreFixed ? nullptr : buildRunsNow(M),
      any_of(Routes, std::mem_fn(&Route::MayBeStub)) ? buildTakesBlock(M, Devices) : nullptr,
      any_of(make_pointee_range(Launches), mayBeCooperative) ? buildIsResident(M) : nullptr,
      Needed.ForSizes ? buildFillsDevice(M) : nullptr,
      Copies,
      Settings.UnitTag,
      Devices};
  SharedCode Code;
  Picks All;
  for (const auto &[Original, Registered] : Guarded)
    All[Original] =
        buildPick(*Original, Registered, ByKernel[sourceName(Registered.DeviceName)], Unit, Code);
  Picks Escaping;
  for (auto [Each, Record] : zip_equal(All, Code.finish())) {
    Each.second.Record = Record;
    if (Escapes.contains(Each.first))
      Escaping.insert(Each);
  }
  guardLaunches(Launches, All, Escaping, Needed, Helpers);
  forwardSettings(M, All, Escaping, Copies, Helpers);
  rollRegistrations(M);
  return true;
}

} // namespace gridfold
