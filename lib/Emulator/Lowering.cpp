#include "Lowering.h"

#include "gridfold/AMDGPU/Processor.h"
#include "gridfold/Support/Error.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/Utils/Local.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;

namespace gridfold {
namespace {

bool isNarrowPointer(Type *T, const DataLayout &DL) {
  return T->isPointerTy() && DL.getPointerTypeSizeInBits(T) == 32;
}

/// Fixes what depends on the GPU's data layout, in which some pointers have 32 bits.
void fixLayout(Instruction &I) {
  const DataLayout &DL = I.getDataLayout();
  IRBuilder<> B(&I);
  Value *Replacement = nullptr;
  if (auto *GEP = dyn_cast<GetElementPtrInst>(&I); GEP && I.getType()->isPointerTy()) {
    Replacement = B.CreatePtrAdd(GEP->getPointerOperand(),
                                 emitGEPOffset(&B, DL, GEP, /*NoAssumptions=*/true));
  } else if (auto *Load = dyn_cast<LoadInst>(&I); Load && isNarrowPointer(I.getType(), DL)) {
    Replacement =
        B.CreateIntToPtr(B.CreateLoad(B.getInt32Ty(), Load->getPointerOperand()), I.getType());
  } else if (isa<StoreInst>(I) && isNarrowPointer(I.getOperand(0)->getType(), DL)) {
    I.setOperand(0, B.CreatePtrToInt(I.getOperand(0), B.getInt32Ty()));
  }
  if (Replacement) {
    I.replaceAllUsesWith(Replacement);
    I.eraseFromParent();
  }
}

/// One work-item runs at a time, and every floating-point operation runs as it is written.
void makePlain(Instruction &I) {
  if (isa<FPMathOperator>(I))
    I.copyFastMathFlags(FastMathFlags());
  I.dropUnknownNonDebugMetadata();
  if (auto *Call = dyn_cast<CallBase>(&I)) {
    Call->setCallingConv(CallingConv::C);
    Call->setAttributes(Call->getAttributes().removeFnAttributes(I.getContext()));
  }
  if (isa<FenceInst>(I))
    I.eraseFromParent();
  else if (auto *Update = dyn_cast<AtomicRMWInst>(&I))
    lowerAtomicRMWInst(Update);
  else if (auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I))
    lowerAtomicCmpXchgInst(Exchange);
  else if (auto *Load = dyn_cast<LoadInst>(&I))
    Load->setAtomic(AtomicOrdering::NotAtomic), Load->setAlignment(Align(1));
  else if (auto *Store = dyn_cast<StoreInst>(&I))
    Store->setAtomic(AtomicOrdering::NotAtomic), Store->setAlignment(Align(1));
  else if (isa<UnreachableInst>(I))
    MachineBuilder(&I).stop(RunResult::Crashed, "the kernel reaches unreachable code");
}

/// Adds the KernelEntry, which loads the arguments as the GPU lays them out.
void addEntry(Function &Kernel, LoadedKernel &Loaded) {
  Module &M = *Kernel.getParent();
  MachineBuilder B(M.getContext());
  Function *Entry =
      Function::Create(FunctionType::get(B.getVoidTy(), {B.getInt32Ty(), B.getInt32Ty()}, false),
                       GlobalValue::ExternalLinkage, "entry." + Kernel.getName(), M);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Entry));
  Value *Segment = B.CreateLoad(B.getPtrTy(),
                                B.addressOf(static_cast<const void *>(&IrEngine::get().Arguments)));
  SmallVector<Value *> Arguments;
  const ArgumentLayout Layout(Kernel);
  Loaded.Arguments = Layout.Explicit;
  Loaded.HiddenOffset = Layout.HiddenOffset;
  for (Argument &A : Kernel.args()) {
    // Hidden arguments that are preloaded into registers follow the explicit ones.
    if (A.getArgNo() >= Layout.Explicit.size()) {
      Arguments.push_back(PoisonValue::get(A.getType()));
      B.stop(RunResult::Unsupported, "unsupported: preloaded hidden arguments");
      continue;
    }
    Value *Address = B.CreatePtrAdd(Segment, B.getInt64(Layout.Explicit[A.getArgNo()].first));
    Arguments.push_back(A.hasByRefAttr() ? B.CreateAddrSpaceCast(Address, A.getType())
                                         : B.CreateLoad(A.getType(), Address));
    A.removeAttr(Attribute::InReg);
  }

  Value *Count = B.CreateSub(Entry->getArg(1), Entry->getArg(0));
  auto [Body, Index] = SplitBlockAndInsertSimpleForLoop(Count, compat::Position{B.CreateRetVoid()});
  B.SetInsertPoint(Body);
  B.CreateStore(B.CreateAdd(Entry->getArg(0), Index), B.addressOf(IrEngine::get().Now.Item.data()));
  B.CreateCall(&Kernel, Arguments);
}

/// Those in \p Waiting, and all that may call one.
void addCallers(SmallSetVector<const Function *, 8> &Waiting, const Module &M) {
  bool AddedIndirect = false;
  for (size_t Next = 0; Next < Waiting.size(); ++Next) {
    for (const User *U : Waiting[Next]->users())
      if (const auto *Call = dyn_cast<CallBase>(U))
        Waiting.insert(Call->getFunction());
    if (Waiting[Next]->hasAddressTaken() && !std::exchange(AddedIndirect, true))
      compat::insertAll(Waiting, make_pointer_range(M));
  }
}

} // namespace

Error lowerModule(Module &M, const DataLayout &HostLayout, const Triple &Host,
                  GlobalAddresses &Globals, LoweredModule &Result) {
  Result.Version = codeObjectVersion(M);
  SmallVector<Function *> Bodies;
  SmallVector<Function *> Kernels;
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    EliminateUnreachableBlocks(F);
    Bodies.push_back(&F);
    if (isKernel(F))
      Kernels.push_back(&F);
  }
  if (Kernels.empty())
    return makeError("the module has no kernel");
  const uint32_t WaveSize =
      Processor::get(cpuOf(*Kernels.front()),
                     Kernels.front()->getFnAttribute(TargetFeaturesAttr).getValueAsString())
          .WaveSize;

  IntrinsicLowering Intrinsics(WaveSize);
  SmallSetVector<const Function *, 8> Waiting;
  for (Function *F : Bodies)
    addChecks(*F, Result);
  StripDebugInfo(M);
  for (Function *F : Bodies)
    if (Intrinsics.lower(*F))
      Waiting.insert(F);
  addCallers(Waiting, M);
  for (Function *F : Kernels) {
    LoadedKernel &Loaded = Result.Kernels[F->getName()];
    Loaded.Bounds = StatedBounds::of(*F);
    Loaded.Denied = deniedBy(F->getAttributes().getFnAttrs());
    Loaded.WaveSize = WaveSize;
    if (const MDNode *Id = F->getMetadata("llvm.amdgcn.lds.kernel.id"))
      Loaded.LdsKernelId = mdconst::extract<ConstantInt>(Id->getOperand(0))->getZExtValue();
    Loaded.Synchronizes = Waiting.contains(F);
    addEntry(*F, Loaded);
  }
  if (Error E = placeGlobals(M, Globals, Result))
    return E;

  for (Function &F : make_early_inc_range(M)) {
    if (F.isDeclaration()) {
      if (F.use_empty())
        F.eraseFromParent();
      continue;
    }
    for (Instruction *I : SmallVector<Instruction *>(make_pointer_range(instructions(F)))) {
      defineAsOnGpu(*I);
      makePlain(*I);
    }
    for (Instruction &I : make_early_inc_range(instructions(F)))
      fixLayout(I);
    F.setAttributes(F.getAttributes().removeFnAttributes(M.getContext()));
    F.addFnAttr("probe-stack", "inline-asm");
    F.setCallingConv(CallingConv::C);
    F.setComdat(nullptr);
    if (!F.getName().starts_with("entry.") && !F.getName().starts_with(CodePrefix))
      F.setLinkage(GlobalValue::InternalLinkage);
  }
  M.setModuleInlineAsm("");
  compat::setTriple(M, Host);
  M.setDataLayout(HostLayout);
  std::string Complaint;
  raw_string_ostream OS(Complaint);
  if (verifyModule(M, &OS))
    return makeError("the module cannot be lowered for the CPU: " +
                     StringRef(Complaint).split('\n').first);
  return Error::success();
}

} // namespace gridfold
