#include "Expose.h"

#include "gridfold/Compat/LLVM.h"
#include "gridfold/HIPHost/HipRuntime.h"
#include "gridfold/Support/RunPasses.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace gridfold {
namespace {

constexpr StringLiteral MarkerName = "gridfold.configuration";
constexpr StringLiteral StubCallAttr = "gridfold-stub-call";

/// \p First is the index of the grid's first operand. The block follows it.
void mark(CallBase &Call, unsigned First, unsigned SharedBytes, Value *Kind) {
  IRBuilder<> B(&Call);
  SmallVector<Value *> Operands;
  for (unsigned Index : {First, First + 2})
    append_range(Operands,
                 unpackSizes(B, Call.getArgOperand(Index), Call.getArgOperand(Index + 1)));
  append_values(Operands, Call.getArgOperand(SharedBytes), Kind);
  const auto Types = map_to_vector(Operands, std::mem_fn(&Value::getType));
  CallInst *Marker = B.CreateCall(Call.getModule()->getOrInsertFunction(
                                      MarkerName, FunctionType::get(B.getVoidTy(), Types, false)),
                                  Operands);
  // It must be neither copied nor merged, so that it goes on dominating its own launch.
  Marker->setConvergent();
  Marker->addFnAttr(Attribute::NoMerge);
  Marker->setDoesNotThrow();
  Marker->setOnlyAccessesInaccessibleMemory();
}

void forceInlining(Function &F) {
  F.removeFnAttr(Attribute::OptimizeNone);
  F.removeFnAttr(Attribute::NoInline);
  F.addFnAttr(Attribute::AlwaysInline);
}

/// Any other way to launch is replaced by hipLaunchKernel, so that its structures become values.
void markDirectLaunch(CallBase &Call) {
  const LaunchCall Launch(Call, /*IsExecuted=*/false);
  CallBase *Plain = &Call;
  if (Call.getCalledFunction()->getName() != PlainLaunch) {
    Module &M = *Call.getModule();
    FunctionType *Type = plainLaunchType(M.getContext());
    Plain =
        IRBuilder<>(&Call).CreateCall(M.getOrInsertFunction(PlainLaunch, Type), Launch.Operands);
    for (Use &Operand : Call.args())
      Operand.set(Constant::getNullValue(Operand->getType()));
    Call.setCalledFunction(M.getOrInsertFunction("gridfold.replaced", Call.getFunctionType()));
  }
  Plain->addFnAttr(Attribute::NoMerge);
  mark(*Plain, GridXY, SharedBytes, Launch.Kind);
}

/// In `pointer<<<...>>>(...)`, clang tests what \p Push returns, evaluates the arguments, and calls
/// the stub that it loads from the handle. No argument is void, as that call is.
CallBase *indirectStubCall(CallBase &Push) {
  User *Test = Push.hasOneUse() ? Push.user_back() : nullptr;
  auto *Branch = Test && Test->hasOneUse() ? cast<Instruction>(Test->user_back()) : nullptr;
  if (!Branch || !Branch->isTerminator() || !compat::branchCondition(*Branch))
    return nullptr;
  SmallSetVector<BasicBlock *, 8> Blocks;
  compat::insertAll(Blocks, successors(Branch));
  // The first is where the launch has been skipped or is over.
  for (size_t Next = 1; Next < Blocks.size(); ++Next) {
    for (Instruction &I : *Blocks[Next])
      if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->getType()->isVoidTy()) {
        if (Call->isIndirectCall())
          return Call;
        if (Call->getCalledOperand()->getName().contains("__device_stub__"))
          return nullptr;
      }
    compat::insertAll(Blocks, successors(Blocks[Next]));
  }
  return nullptr;
}

/// A stub takes the configuration that its caller pushed, and launches with it.
void markLaunches(Module &M, ExposedLaunches &Result) {
  SmallPtrSet<Function *, 16> Stubs;
  for (CallBase *Pop : callsOf(M.getFunction("__hipPopCallConfiguration")))
    Stubs.insert(Pop->getFunction());
  compat::insertAll(Stubs, defineForeignStubs(M));
  for (Function *Stub : Stubs)
    forceInlining(*Stub);
  for (CallBase *Launch : launchCalls(M)) {
    if (!Stubs.contains(Launch->getFunction())) {
      markDirectLaunch(*Launch);
      continue;
    }
    Launch->addFnAttr(Attribute::NoMerge);
    Value *Kernel = Launch->getArgOperand(Handle);
    for (User *U :
         concat<User *const>(to_vector(Kernel->users()), to_vector(Launch->getFunction()->users())))
      if (const auto *I = dyn_cast<Instruction>(U))
        Result.Mentions.insert({Kernel, I->getFunction()->getSubprogram()});
  }
  constexpr unsigned PushSharedBytes = 4;
  for (CallBase *Push : callsOf(M.getFunction("__hipPushCallConfiguration"))) {
    if (Push->arg_size() <= PushSharedBytes || !Push->getArgOperand(0)->getType()->isIntegerTy(64))
      continue;
    mark(*Push, 0, PushSharedBytes,
         IRBuilder<>(Push).getInt8(static_cast<uint8_t>(LaunchKind::Ordinary)));
    Push->setOnlyAccessesInaccessibleMemory();
    CallBase *Indirect = indirectStubCall(*Push);
    if (!Indirect)
      continue;
    Indirect->addFnAttr(Attribute::get(M.getContext(), StubCallAttr));
    Indirect->addFnAttr(Attribute::NoMerge);
    // A wrapper that is handed the kernel shows which it is only once it has been inlined.
    if (Push->getFunction()->getInstructionCount() < 1000)
      forceInlining(*Push->getFunction());
  }
}

/// A function that this file calls is taken to have no other callers. That is only a hint.
void hideCalledFunctions(Module &M) {
  for (Function &F : M) {
    if (F.isDeclaration() || F.hasLocalLinkage() ||
        all_of(callsOf(&F), [&](const CallBase *Call) { return Call->getFunction() == &F; }))
      continue;
    F.setLinkage(GlobalValue::InternalLinkage);
    F.setComdat(nullptr);
  }
}

/// LLVM's inliner gives each user of a table an edge to each function in it. Where those would be
/// very many, the entries move to a table that nothing uses, and so become unknown.
void hideBusyTables(Module &M) {
  constexpr uint64_t MaxEdges = 1 << 18;
  const DataLayout &DL = M.getDataLayout();
  for (GlobalVariable &G : M.globals()) {
    if (!G.hasInitializer() || !G.getInitializer()->needsRelocation() ||
        DL.getTypeAllocSize(G.getValueType()) / DL.getPointerSize() * G.getNumUses() <= MaxEdges)
      continue;
    new GlobalVariable(M, G.getValueType(), /*isConstant=*/true, GlobalValue::ExternalLinkage,
                       G.getInitializer(), "gridfold.entries");
    G.setInitializer(Constant::getNullValue(G.getValueType()));
    G.setConstant(false);
    G.setExternallyInitialized(true);
  }
}

/// Enough to turn `dim3` objects into values and to give loops a count, at a fraction of -O2's
/// cost.
constexpr StringLiteral Simplification =
    "globaldce,inferattrs,function(lower-expect,simplifycfg,sroa,early-cse),"
    "cgscc(devirt<2>(inline,function(sroa,early-cse<memssa>,simplifycfg,"
    "instcombine<no-verify-fixpoint>),function-attrs)),globalopt,globaldce,"
    "function(loop(loop-rotate),gvn,sroa,instcombine<no-verify-fixpoint>,simplifycfg)";

} // namespace

ExposedLaunches exposeLaunches(Module &M) {
  ExposedLaunches Result;
  markLaunches(M, Result);
  if (!M.getFunction(MarkerName))
    return Result;
  hideCalledFunctions(M);
  hideBusyTables(M);
  runPipeline(Simplification, M);
  Result.Marker = M.getFunction(MarkerName);
  Result.Calls = launchCalls(M);
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->hasFnAttr(StubCallAttr))
        Result.Calls.push_back(Call);
  return Result;
}

} // namespace gridfold
