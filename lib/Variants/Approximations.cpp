#include "gridfold/Variants/Approximations.h"

#include "gridfold/Support/RunPasses.h"
#include "gridfold/Variants/Variant.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace gridfold {

bool isApproximate(const Instruction &I) {
  const auto *Operation = dyn_cast<FPMathOperator>(&I);
  if (!Operation || Operation->hasApproxFunc())
    return false;
  if (Operation->getFPAccuracy() > 0 || I.getOpcode() == Instruction::FRem)
    return true;
  const auto *Call = dyn_cast<CallBase>(&I);
  using namespace Intrinsic;
  // A math function that was not inlined may have one inside it.
  return Call && !Call->isInlineAsm() &&
         is_contained<ID>({not_intrinsic,    Intrinsic::sin,    Intrinsic::cos, Intrinsic::exp,
                           Intrinsic::exp2,  Intrinsic::exp10,  Intrinsic::log, Intrinsic::log2,
                           Intrinsic::log10, Intrinsic::pow,    powi,           amdgcn_sin,
                           amdgcn_cos,       amdgcn_exp2,       amdgcn_log,     amdgcn_log_clamp,
                           amdgcn_rcp,       amdgcn_rcp_legacy, amdgcn_rsq,     amdgcn_rsq_clamp,
                           amdgcn_sqrt,      amdgcn_fdiv_fast},
                          Call->getIntrinsicID());
}

namespace {

constexpr StringLiteral TracePrefix = "gridfold.";

/// A function with a body has its own traces.
bool needsTrace(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return isApproximate(I) && (!Call || (Callee && Callee->isDeclaration()));
}

/// The trace holds on to the operands, but costs nothing and orders no access to memory.
void trace(Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const StringRef Operation = Call ? Call->getCalledOperand()->getName() : I.getOpcodeName();
  SmallVector<OperandBundleDef, 2> Operands;
  for (Use &Operand : I.operands())
    if (!isa<Constant>(Operand))
      Operands.emplace_back((TracePrefix + Operation + "." + Twine(Operand.getOperandNo())).str(),
                            Operand.get());
  IRBuilder<> B(&I);
  CallInst *Trace = B.CreateCall(
      I.getModule()->getOrInsertFunction("llvm.sideeffect", B.getVoidTy()), {}, Operands);
  Trace->setOnlyAccessesInaccessibleMemory();
  Trace->addFnAttr(Attribute::NoMerge);
}

/// A call of a function that has traces must not vanish as a pure call would.
template <typename FunctionOrCall> void allowTraces(FunctionOrCall &Subject) {
  Subject.setMemoryEffects(Subject.getMemoryEffects() | MemoryEffects::inaccessibleMemOnly());
  Subject.removeFnAttr(Attribute::Speculatable);
}

/// LLVM also folds an operation into the constant arms of a choice.
void addConstants(const OperandBundleUse &Trace, std::vector<uint64_t> &Found) {
  SmallSetVector<const Value *, 8> Arms;
  Arms.insert(Trace.Inputs.front());
  for (size_t Next = 0; Next < Arms.size(); ++Next) {
    if (isa<PHINode, SelectInst>(Arms[Next])) {
      for (const Value *Arm : cast<Instruction>(Arms[Next])->operand_values())
        Arms.insert(Arm);
    } else if (isa<Constant>(Arms[Next]) && !isa<UndefValue>(Arms[Next])) {
      std::string Text = (Trace.getTagName() + (Next == 0 ? "" : " arm")).str();
      raw_string_ostream(Text) << *Arms[Next];
      Found.push_back(xxh3_64bits(Text));
    }
  }
}

} // namespace

ConstantApproximations constantApproximations(const Module &M,
                                              function_ref<void(Module &)> Optimize) {
  auto HasOne = [](const Function &F) { return any_of(instructions(F), needsTrace); };
  if (none_of(M, HasOne))
    return ConstantApproximations();
  const std::unique_ptr<Module> Copy = CloneModule(M);
  for (Function *Kernel : kernelsOf(*Copy))
    if (Kernel->use_empty() &&
        none_of(functionsBelow(*Kernel), [&](const Function *F) { return HasOne(*F); }))
      Kernel->eraseFromParent();
  if (kernelsOf(*Copy).empty())
    return ConstantApproximations();
  for (Function &F : *Copy) {
    if (!F.isDeclaration())
      allowTraces(F);
    for (Instruction &I : instructions(F)) {
      if (needsTrace(I))
        trace(I);
      else if (isa<CallBase>(I) && !isa<IntrinsicInst>(I))
        allowTraces(cast<CallBase>(I));
    }
  }
  struct Silence : DiagnosticHandler {
    bool handleDiagnostics(const DiagnosticInfo &) override { return true; }
  };
  std::unique_ptr<DiagnosticHandler> Handler = M.getContext().getDiagnosticHandler();
  M.getContext().setDiagnosticHandler(std::make_unique<Silence>());
  Optimize(*Copy);
  // A link that optimises once more would carry late constants into callees.
  runPipeline("ipsccp", *Copy);
  M.getContext().setDiagnosticHandler(std::move(Handler), /*RespectFilters=*/true);

  ConstantApproximations ByKernel;
  for (const Function *Kernel : kernelsOf(*Copy)) {
    std::vector<uint64_t> &Found = ByKernel[Kernel->getName()];
    for (const Function *F : functionsBelow(*Kernel))
      for (const Instruction &I : instructions(F))
        if (const auto *Call = dyn_cast<CallBase>(&I))
          for (unsigned Index = 0; Index < Call->getNumOperandBundles(); ++Index)
            if (Call->getOperandBundleAt(Index).getTagName().starts_with(TracePrefix))
              addConstants(Call->getOperandBundleAt(Index), Found);
    sort(Found);
  }
  return ByKernel;
}

} // namespace gridfold
