#include "Expose.h"

#include "gridfold/Compat/LLVM.h"
#include "gridfold/HIPHost/HipRuntime.h"
#include "gridfold/Support/RunPasses.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace gridfold {
namespace {

constexpr StringLiteral MarkerName = "gridfold.configuration";

/// \p First is the index of the grid's first operand. The block follows it.
void mark(CallBase &Call, unsigned First, unsigned SharedBytes) {
  IRBuilder<> B(&Call);
  SmallVector<Value *> Operands;
  for (unsigned Index : {First, First + 2})
    append_range(Operands,
                 unpackSizes(B, Call.getArgOperand(Index), Call.getArgOperand(Index + 1)));
  Operands.push_back(Call.getArgOperand(SharedBytes));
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

/// A stub takes the configuration that its caller pushed, and launches with it.
void markLaunches(Module &M) {
  SmallPtrSet<Function *, 16> Stubs;
  for (CallBase *Pop : callsOf(M.getFunction("__hipPopCallConfiguration")))
    Stubs.insert(Pop->getFunction());
  compat::insertAll(Stubs, defineForeignStubs(M));
  for (Function *Stub : Stubs)
    forceInlining(*Stub);
  for (CallBase *Launch : launchCalls(M)) {
    Launch->addFnAttr(Attribute::NoMerge);
    if (!Stubs.contains(Launch->getFunction()))
      mark(*Launch, GridXY, SharedBytes);
  }
  constexpr unsigned PushSharedBytes = 4;
  for (CallBase *Push : callsOf(M.getFunction("__hipPushCallConfiguration"))) {
    if (Push->arg_size() <= PushSharedBytes || !Push->getArgOperand(0)->getType()->isIntegerTy(64))
      continue;
    mark(*Push, 0, PushSharedBytes);
    Push->setOnlyAccessesInaccessibleMemory();
    // A wrapper that is handed the kernel shows which it is only once it has been inlined.
    Function &Wrapper = *Push->getFunction();
    if (any_of(instructions(Wrapper),
               [](const Instruction &I) {
                 return isa<CallBase>(I) && cast<CallBase>(I).isIndirectCall();
               }) &&
        Wrapper.getInstructionCount() < 1000)
      forceInlining(Wrapper);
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

/// Enough to turn `dim3` objects into values and to give loops a count, at a fraction of -O2's
/// cost.
constexpr StringLiteral Simplification =
    "globaldce,inferattrs,function(lower-expect,simplifycfg,sroa,early-cse),"
    "cgscc(devirt<2>(inline,function(sroa,early-cse<memssa>,simplifycfg,"
    "instcombine<no-verify-fixpoint>),function-attrs)),globalopt,globaldce,"
    "function(loop(loop-rotate),gvn,sroa,instcombine<no-verify-fixpoint>,simplifycfg)";

} // namespace

Function *exposeLaunches(Module &M) {
  markLaunches(M);
  if (!M.getFunction(MarkerName))
    return nullptr;
  hideCalledFunctions(M);
  runPipeline(Simplification, M);
  return M.getFunction(MarkerName);
}

} // namespace gridfold
