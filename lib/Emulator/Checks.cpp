/// \file
/// Makes the IR's promises into tests.

#include "Lowering.h"
#include "gridfold/AMDGPU/InputRules.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace gridfold {
namespace {

/// The input is named as its intrinsic is: `workitem.id.y` reads "workitem-id-y".
std::optional<Input> inputReadBy(const CallBase &Call) {
  StringRef Name = Call.getCalledOperand()->getName();
  if (!Name.consume_front("llvm.amdgcn."))
    return std::nullopt;
  std::string Dashed = Name.str();
  std::ranges::replace(Dashed, '.', '-');
  return inputNamed(Dashed);
}

void checkInput(MachineBuilder &B, const Function &F, Input I) {
  const uint32_t Bit = InputSet{I}.bits();
  const std::string Why =
      ("'" + F.getName() + "' reads " + inputName(I) + ", which was given up").str();
  if (!isKernel(F))
    B.violationIf(B.CreateIsNotNull(B.CreateAnd(B.read(IrEngine::get().Now.Denied), Bit)), Why);
  // The hardware always gives a kernel its x ids.
  else if ((deniedBy(F.getAttributes().getFnAttrs()) & Bit) != 0 &&
           !inputName(I).ends_with("-id-x"))
    B.stop(RunResult::Violation, Why);
}

void checkRange(MachineBuilder &B, Value &V, ArrayRef<ConstantRange> Ranges) {
  if (Ranges.empty())
    return;
  Value *Outside = nullptr;
  std::string Why =
      ("a value in '" + B.GetInsertBlock()->getParent()->getName() + "' is outside ").str();
  for (const ConstantRange &Range : Ranges) {
    Value *Here =
        B.CreateICmpUGE(B.CreateSub(&V, ConstantInt::get(V.getType(), Range.getLower())),
                        ConstantInt::get(V.getType(), Range.getUpper() - Range.getLower()));
    Outside = Outside ? B.CreateAnd(Outside, Here) : Here;
    raw_string_ostream(Why) << Range;
  }
  B.violationIf(V.getType()->isVectorTy() ? B.CreateOrReduce(Outside) : Outside, Why);
}

void checkCoverage(MachineBuilder &B, Argument &A) {
  const StringRef Promise =
      A.getParent()->getAttributes().getParamAttr(A.getArgNo(), "gridfold-grid").getValueAsString();
  if (Promise.empty() || !A.getType()->isIntegerTy())
    return;
  Value *Given = B.CreateZExtOrTrunc(&A, B.getInt64Ty());
  Value *Items = B.CreateZExt(B.read(IrEngine::get().ItemsInX), B.getInt64Ty());
  B.violationIf(Promise == "equals" ? B.CreateICmpNE(Given, Items) : B.CreateICmpUGT(Given, Items),
                "it is not true that the grid " + Promise + " argument " + Twine(A.getArgNo()));
}

void checkRangesOf(Instruction &I) {
  MachineBuilder B(I.getNextNode());
  SmallVector<ConstantRange> Pieces;
  if (const MDNode *Node = I.getMetadata(LLVMContext::MD_range))
    for (unsigned N = 0; N < Node->getNumOperands(); N += 2)
      Pieces.emplace_back(mdconst::extract<ConstantInt>(Node->getOperand(N))->getValue(),
                          mdconst::extract<ConstantInt>(Node->getOperand(N + 1))->getValue());
  I.setMetadata(LLVMContext::MD_range, nullptr);
  checkRange(B, I, Pieces);
  if (auto *Call = dyn_cast<CallBase>(&I))
    if (const Attribute Range = Call->getAttributes().getRetAttr(Attribute::Range); Range.isValid())
      checkRange(B, I, Range.getRange());
}

void checkLoad(LoadInst &Load) {
  const DataLayout &DL = Load.getDataLayout();
  const Value *Base = getUnderlyingObject(Load.getPointerOperand());
  if (Base->getType()->getPointerAddressSpace() != AMDGPUAS::CONSTANT_ADDRESS)
    return;
  const uint64_t Size = DL.getTypeStoreSize(Load.getType());
  int64_t Offset = 0;
  const auto *Start = dyn_cast<IntrinsicInst>(
      GetPointerBaseWithConstantOffset(Load.getPointerOperand(), Offset, DL));
  const bool ReadsOnlySizes = Start &&
                              Start->getIntrinsicID() != Intrinsic::amdgcn_kernarg_segment_ptr &&
                              Offset + static_cast<int64_t>(Size) <= AbiLayout::endOfHiddenSizes();
  const auto *Parameter = dyn_cast<Argument>(Base);
  if (!ReadsOnlySizes && !isa<GlobalValue>(Base) &&
      !(Parameter && isKernel(*Parameter->getParent()))) {
    MachineBuilder B(&Load);
    B.callMachine(checkHiddenRead, B.getVoidTy(), {Load.getPointerOperand(), B.getInt64(Size)});
  }
  checkRangesOf(Load);
}

/// While \p Call runs, what it and its callee give up stays denied.
void denyDuring(CallInst &Call) {
  uint32_t Denied = deniedBy(Call.getAttributes().getFnAttrs());
  uint32_t &Register = IrEngine::get().Now.Denied;
  MachineBuilder B(&Call);
  Value *Old = B.read(Register);
  B.CreateStore(B.CreateOr(Old, Denied), B.addressOf(&Register));
  B.SetInsertPoint(Call.getNextNode());
  B.CreateStore(Old, B.addressOf(&Register));
  Call.setTailCallKind(CallInst::TCK_None);
}

/// Of inline assembly, only that which is empty can be run.
bool isFree(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return isa<PHINode, AllocaInst, BitCastInst, AddrSpaceCastInst, FreezeInst>(I) ||
         isAssumeLikeIntrinsic(&I) ||
         (Call && (Call->isInlineAsm() || Call->getIntrinsicID() == Intrinsic::amdgcn_softwqm));
}

void countOperations(Function &F, MachineBuilder &Entry) {
  Value *Count = Entry.CreateAlloca(Entry.getInt64Ty());
  SmallVector<std::pair<BasicBlock *, uint64_t>> Sizes;
  for (BasicBlock &Block : F)
    Sizes.emplace_back(&Block, count_if(Block, std::not_fn(isFree)));
  Entry.CreateStore(Entry.getInt64(0), Count);
  for (auto [Block, Size] : Sizes) {
    MachineBuilder B(Block->getTerminator());
    Value *Sum = B.CreateAdd(B.CreateLoad(B.getInt64Ty(), Count), B.getInt64(Size));
    Value *To = Count;
    if (isa<ReturnInst>(Block->getTerminator())) {
      To = B.addressOf(&IrEngine::get().Operations);
      Sum = B.CreateAdd(Sum, B.CreateLoad(B.getInt64Ty(), To));
    }
    B.CreateStore(Sum, To);
  }
}

} // namespace

Constant *MachineBuilder::text(const Twine &Text) {
  static auto *const All = new StringSet<>;
  return addressOf(All->insert(Text.str()).first->getKeyData());
}

void MachineBuilder::stop(RunResult::Kind Kind, const Twine &Why) {
  callMachine(stopRun, getVoidTy(), {getInt32(Kind), text(Why)});
}

void MachineBuilder::onlyIf(Value *Condition) {
  SetInsertPoint(SplitBlockAndInsertIfThen(Condition, GetInsertPoint(), /*Unreachable=*/false));
}

void MachineBuilder::violationIf(Value *Condition, const Twine &Why) {
  Instruction *Next = &*GetInsertPoint();
  SetInsertPoint(SplitBlockAndInsertIfThen(Condition, Next, /*Unreachable=*/true));
  stop(RunResult::Violation, Why);
  SetInsertPoint(Next);
}

uint32_t deniedBy(AttributeSet Attributes) {
  InputSet Denied;
  for (const Attribute &A : Attributes)
    if (StringRef Name = A.isStringAttribute() ? A.getKindAsString() : "";
        Name.consume_front(UnusedPrefix))
      if (const std::optional<Input> I = inputNamed(Name))
        Denied.add({*I});
  return Denied.bits();
}

void addChecks(Function &F, LoweredModule &Result) {
  const bool IsTraced = Result.IsTraced;
  const SmallVector<Instruction *> Original(make_pointer_range(instructions(F)));
  if (IsTraced)
    traceOrigins(F);
  // The checks split the entry block, and an alloca must stay in it.
  for (Instruction *I : Original)
    if (auto *Alloca = dyn_cast<AllocaInst>(I);
        Alloca && Alloca->isStaticAlloca() && I != &F.front().front())
      Alloca->moveBefore(F.front(), F.front().begin());
  MachineBuilder Entry(&*F.front().getFirstNonPHIOrDbgOrAlloca());
  countOperations(F, Entry);
  // So that a kernel which copies what it never wrote, such as padding, does so in both builds.
  for (Instruction *I : Original)
    if (auto *Alloca = dyn_cast<AllocaInst>(I); Alloca && Alloca->isStaticAlloca())
      if (const std::optional<TypeSize> Size = Alloca->getAllocationSize(F.getDataLayout()))
        Entry.CreateMemSet(Alloca, Entry.getInt8(0), *Size, MaybeAlign());

  if (isKernel(F)) {
    for (Argument &A : F.args()) {
      if (const std::optional<ConstantRange> Range = A.getRange())
        checkRange(Entry, A, *Range);
      A.removeAttr(Attribute::Range);
      checkCoverage(Entry, A);
    }
  } else {
    // The caller restores the register.
    uint32_t &Register = IrEngine::get().Now.Denied;
    Entry.CreateStore(
        Entry.CreateOr(Entry.read(Register), deniedBy(F.getAttributes().getFnAttrs())),
        Entry.addressOf(&Register));
    Entry.callMachine(checkBounds, Entry.getVoidTy(),
                      {Entry.addressOf(&Result.CalleeBounds.emplace_back(StatedBounds::of(F)))});
  }

  addWatches(F, Original, Result);
  for (Instruction *I : Original) {
    auto *Call = dyn_cast<CallInst>(I);
    if (IsTraced && I->isIntDivRem() && I->getType()->isIntegerTy()) {
      MachineBuilder B(I);
      B.onlyIf(B.CreateIsNull(B.CreateFreeze(I->getOperand(1))));
      B.callMachine(noteFault, B.getVoidTy(), {B.text("it divides by zero")});
    }
    if (Call && Call->isIndirectCall())
      Call->setCalledOperand(
          MachineBuilder(Call).CreateLoad(Entry.getPtrTy(), Call->getCalledOperand()));
    if (I->isLifetimeStartOrEnd()) {
      I->eraseFromParent();
    } else if (auto *Load = dyn_cast<LoadInst>(I)) {
      checkLoad(*Load);
    } else if (const std::optional<Input> Read = Call ? inputReadBy(*Call) : std::nullopt) {
      MachineBuilder B(Call);
      checkInput(B, F, *Read);
      checkRangesOf(*Call);
    } else if (Call && !Call->isInlineAsm() && !isa<IntrinsicInst>(Call)) {
      denyDuring(*Call);
    }
  }
}

} // namespace gridfold
