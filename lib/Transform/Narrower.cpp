#include "Narrower.h"

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Transform/Narrow.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace gridfold {

static constexpr unsigned MaxDepth = 6;

Narrower::Narrower(Function &F) : F(F) {
  SmallSetVector<const Value *, 32> Found;
  for (const Instruction &I : instructions(F)) {
    const std::optional<IdRead> Id = LaunchValues::idOf(&I);
    const auto *Call = dyn_cast<CallBase>(&I);
    if (Id ? Id->Level == IdRead::WorkItem
           : I.isAtomic() || (Call && (!isa<IntrinsicInst>(I) ||
                                       Call->getIntrinsicID() == Intrinsic::amdgcn_mbcnt_lo)))
      Found.insert(&I);
  }
  for (size_t Next = 0; Next < Found.size(); ++Next)
    for (const User *U : Found[Next]->users())
      if (const auto *Call = dyn_cast<IntrinsicInst>(U);
          !Call || Call->getIntrinsicID() != Intrinsic::amdgcn_readfirstlane)
        Found.insert(U);
  compat::insertAll(Varying, Found);
}

// Soundness, by induction: the index starts in [0, Most]. If it is in there, adding the step
// cannot wrap, so the sum is not negative; and the loop goes round only with a sum of at most Most.
ConstantRange Narrower::rangeOfIndex(PHINode &Index, unsigned Depth) {
  ConstantRange Any = ConstantRange::getFull(Index.getType()->getIntegerBitWidth());
  BinaryOperator *Sum = nullptr;
  Value *Start = nullptr;
  Value *Step = nullptr;
  if (!matchSimpleRecurrence(&Index, Sum, Start, Step) || Sum->getOpcode() != Instruction::Add)
    return Any;
  const unsigned Back = Index.getIncomingValue(0) == Sum ? 0 : 1;
  const ConstantRange First =
      rangeAt(Start, *Index.getIncomingBlock(1 - Back)->getTerminator(), Depth + 1);
  const ConstantRange Steps = rangeAt(Step, *Sum, Depth + 1);
  const ConstantRange Later = Ranges.rangeAt(Index.getOperandUse(Back));
  if (First.isEmptySet() || Steps.isEmptySet() || Later.isEmptySet() || !First.isAllNonNegative() ||
      !Steps.isAllNonNegative())
    return Any;
  const APInt Most = APIntOps::smax(First.getSignedMax(), Later.getSignedMax());
  if ((Most + Steps.getSignedMax()).isNegative())
    return Any;
  return {APInt::getZero(Most.getBitWidth()), Most + 1};
}

// A branch may bound an operand of a value that was computed before it, so look at those too.
ConstantRange Narrower::rangeAt(Value *V, Instruction &At, unsigned Depth) {
  ConstantRange Known = Ranges.rangeAt(*V, At);
  auto *I = dyn_cast<Instruction>(V);
  if (!I || Depth == MaxDepth)
    return Known;
  auto Operand = [&](unsigned Index) { return rangeAt(I->getOperand(Index), At, Depth + 1); };
  if (isa<ZExtInst, SExtInst, TruncInst>(I))
    return Known.intersectWith(
        Operand(0).castOp(cast<CastInst>(I)->getOpcode(), Known.getBitWidth()),
        ConstantRange::Unsigned);
  if (auto *Phi = dyn_cast<PHINode>(I))
    return Known.intersectWith(rangeOfIndex(*Phi, Depth), ConstantRange::Unsigned);
  if (auto *Operation = dyn_cast<BinaryOperator>(I)) {
    const auto *Or = dyn_cast<PossiblyDisjointInst>(I);
    const auto Opcode = Or && Or->isDisjoint() ? Instruction::Add : Operation->getOpcode();
    return Known.intersectWith(Operand(0).binaryOp(Opcode, Operand(1)), ConstantRange::Unsigned);
  }
  return Known;
}

// Soundness: the low word of a sum, a product or a left shift depends only on its operands' low
// words.
Value *Narrower::lowWord(Value *V, unsigned Depth) {
  Type *Word = Type::getInt32Ty(V->getContext());
  if (V->getType() == Word)
    return V;
  if (Value *Known = LowWords.lookup(V))
    return Known;
  auto *I = dyn_cast<Instruction>(V);
  IRBuilder<> B(V->getContext());
  B.SetInsertPoint(I ? *I->getInsertionPointAfterDef() : F.front().getFirstNonPHIOrDbgOrAlloca());
  auto Build = [&]() -> Value * {
    if (!I || Depth == MaxDepth || V->getType()->getIntegerBitWidth() < 32)
      return B.CreateZExtOrTrunc(V, Word);
    if (isa<ZExtInst, SExtInst>(I))
      return B.CreateIntCast(I->getOperand(0), Word, isa<SExtInst>(I));
    const auto *Amount =
        I->getOpcode() == Instruction::Shl ? dyn_cast<ConstantInt>(I->getOperand(1)) : nullptr;
    if (!is_contained({Instruction::Add, Instruction::Sub, Instruction::Mul, Instruction::Or,
                       Instruction::And},
                      I->getOpcode()) &&
        !(Amount && Amount->getValue().ult(32)))
      return B.CreateTrunc(V, Word);
    Value *Left = lowWord(I->getOperand(0), Depth + 1);
    Value *Right = lowWord(I->getOperand(1), Depth + 1);
    return B.CreateBinOp(cast<BinaryOperator>(I)->getOpcode(), Left, Right);
  };
  Value *Result = Build();
  return LowWords[V] = Result;
}

void Narrower::plan(Instruction &I, StringRef Rule, std::function<void()> Edit) {
  Edits.push_back(std::move(Edit));
  OptimizationRemarkEmitter(&F, nullptr).emit([&] {
    return OptimizationRemark(RemarkPass, Rule, &I) << Rule << " in " << ore::NV("Function", &F);
  });
}

void applyEdits(ArrayRef<std::function<void()>> Edits, Function &F) {
  for (const std::function<void()> &Edit : Edits)
    Edit();
  SmallVector<WeakTrackingVH> Dead;
  for (Instruction &I : instructions(F))
    if (isInstructionTriviallyDead(&I))
      Dead.emplace_back(&I);
  RecursivelyDeleteTriviallyDeadInstructions(Dead);
}

bool narrowKernel(Function &Kernel, const DeviceModule &M) {
  const LaunchBounds Bounds = declaredBounds(Kernel, M);
  if (Kernel.hasOptNone() || Kernel.hasFnAttribute(attr::Skip) || Bounds.Groups[0].Max == MaxU32 ||
      any_of(Kernel,
             [](const BasicBlock &Block) { return !Block.getTerminator()->getType()->isVoidTy(); }))
    return false;
  bool Changed = scalarizeWaveIndices(Kernel, Bounds);
  for (auto *Rules : {narrowAddresses, narrowArithmetic, keepOffsetsNarrow}) {
    Narrower N(Kernel);
    // With clusters, a block's index is not below the grid that the host gives.
    std::optional<HostSide> Host =
        M.processor(Kernel).HasClusters ? std::nullopt : HostSide::of(Kernel, M);
    N.Host = Host ? &*Host : nullptr;
    Rules(N);
    if (Host)
      Host->save(Kernel);
    if (N.Edits.empty())
      continue;
    applyEdits(N.Edits, Kernel);
    Changed = true;
  }
  return Changed;
}

} // namespace gridfold
