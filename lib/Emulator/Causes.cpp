/// \file
/// An index that overflows, or that leaves a local array which lives in registers, gives poison.
/// The compiler may compute such a value ahead of the test that rules it out, so it is a fault only
/// once it is used. Each value on the way gets a companion: the Site of its poison, or null.

#include "Lowering.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/MemoryLocation.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gridfold {
namespace {

bool mayOverflow(const Instruction &I) {
  return isa<BinaryOperator>(I) && isa<OverflowingBinaryOperator>(I) && I.hasNoSignedWrap() &&
         (I.getType()->isIntegerTy(32) || I.getType()->isIntegerTy(64));
}

/// A hash that is masked or reduced wraps on purpose.
bool isIndexArithmetic(const Instruction &I) {
  return isa<OverflowingBinaryOperator, GetElementPtrInst, CastInst, PHINode, SelectInst,
             FreezeInst>(I) ||
         match(&I, m_DisjointOr(m_Value(), m_Value()));
}

Value *overflows(Instruction &I, IRBuilderBase &B) {
  Value *Left = I.getOperand(0);
  Value *Right = I.getOperand(1);
  if (I.getOpcode() == Instruction::Shl)
    return B.CreateICmpNE(B.CreateAShr(B.CreateShl(Left, Right), Right), Left);
  const Intrinsic::ID Checked = I.getOpcode() == Instruction::Add   ? Intrinsic::sadd_with_overflow
                                : I.getOpcode() == Instruction::Sub ? Intrinsic::ssub_with_overflow
                                                                    : Intrinsic::smul_with_overflow;
  return B.CreateExtractValue(B.CreateBinaryIntrinsic(Checked, Left, Right), 1);
}

bool choosesLane(const Instruction &I) {
  return isa<ExtractElementInst, InsertElementInst>(I) &&
         !isa<Constant>(I.getOperand(I.getNumOperands() - 1));
}

/// The compiler itself masks or freezes what it has computed ahead.
bool computes(const Instruction &I) {
  return !I.isTerminator() && !I.mayReadOrWriteMemory() && !isa<FreezeInst>(I) &&
         !I.getType()->isIntOrIntVectorTy(1);
}

Value *leavesVector(Instruction &I, IRBuilderBase &B) {
  Value *Lane = B.CreateZExt(I.getOperand(I.getNumOperands() - 1), B.getInt64Ty());
  return B.CreateICmpUGE(
      Lane, B.getInt64(cast<FixedVectorType>(I.getOperand(0)->getType())->getNumElements()));
}

struct Kind {
  bool (*Starts)(const Instruction &);
  Value *(*Fails)(Instruction &, IRBuilderBase &);
  bool (*PassesOn)(const Instruction &);
  /// A store of such a value uses it, as an access at it always does.
  bool IsForArrays;
};

SmallVector<Value *, 2> usedBy(Instruction &I, const Kind &K) {
  if (!isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(I))
    return {};
  return K.IsForArrays ? to_vector_of<Value *, 2>(I.operand_values())
                       : SmallVector<Value *, 2>{const_cast<Value *>(MemoryLocation::get(&I).Ptr)};
}

/// Those that lie between a start and a use.
SmallPtrSet<Instruction *, 32> onTheWay(ArrayRef<Instruction *> Original, const Kind &K) {
  SmallSetVector<Instruction *, 32> After;
  for (Instruction *I : Original)
    if (K.Starts(*I))
      After.insert(I);
  const SmallPtrSet<const User *, 32> IsOriginal(Original.begin(), Original.end());
  for (size_t Next = 0; Next < After.size(); ++Next)
    for (User *U : After[Next]->users())
      if (IsOriginal.contains(U) && K.PassesOn(*cast<Instruction>(U)))
        After.insert(cast<Instruction>(U));
  SmallSetVector<Instruction *, 32> Both;
  const auto Add = [&](Value *V) {
    if (After.contains(dyn_cast<Instruction>(V)))
      Both.insert(cast<Instruction>(V));
  };
  for (Instruction *I : Original)
    for_each(usedBy(*I, K), Add);
  for (size_t Next = 0; Next < Both.size();)
    for_each(Both[Next++]->operand_values(), Add);
  return {Both.begin(), Both.end()};
}

void trace(ArrayRef<Instruction *> Original, const Kind &K, SiteMaker MakeSite,
           CausesByAccess &Result) {
  const auto Wanted = onTheWay(Original, K);
  if (Wanted.empty())
    return;
  MachineBuilder B(Original.front());
  DenseMap<Value *, Value *> Causes;
  const auto Of = [&](Value *V) {
    return compat::lookupOr(Causes, V, Constant::getNullValue(B.getPtrTy()));
  };
  const auto Either = [&](Value *First, Value *Second) {
    return isa<Constant>(First) ? Second : B.CreateSelect(B.CreateIsNull(First), Second, First);
  };
  SmallVector<Instruction *> Order;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(Original.front()->getFunction()))
    copy_if(make_pointer_range(*Block), std::back_inserter(Order),
            [&](Instruction *I) { return Wanted.contains(I); });
  for (Instruction *I : Order) {
    B.SetInsertPoint(I);
    Value *Own = Of(nullptr);
    if (isa<PHINode>(I))
      Own = B.CreatePHI(B.getPtrTy(), I->getNumOperands());
    else if (isa<SelectInst>(I) && !I->getOperand(0)->getType()->isVectorTy())
      Own = B.CreateSelect(B.CreateFreeze(I->getOperand(0)), Of(I->getOperand(1)),
                           Of(I->getOperand(2)));
    else if (!isa<SelectInst>(I))
      for (Value *Operand : I->operand_values())
        Own = Causes.contains(Operand) ? Either(Own, Of(Operand)) : Own;
    if (K.Starts(*I)) {
      const Site *Start = MakeSite(
          *I, K.IsForArrays
                  ? I->getDataLayout().getTypeStoreSize(I->getOperand(0)->getType()).getFixedValue()
                  : 0);
      Own = Either(Own,
                   B.CreateSelect(B.CreateFreeze(K.Fails(*I, B)), B.addressOf(Start), Of(nullptr)));
    }
    Causes[I] = Own;
  }
  for (Instruction *I : Order)
    if (auto *Phi = dyn_cast<PHINode>(I))
      for (auto [V, From] : zip_equal(Phi->incoming_values(), Phi->blocks()))
        cast<PHINode>(Causes[Phi])->addIncoming(Of(V), From);
  for (Instruction *I : Original)
    for (Value *Used : usedBy(*I, K))
      if (Causes.contains(Used))
        Result[I].push_back(Of(Used));
}

} // namespace

CausesByAccess traceCauses(ArrayRef<Instruction *> Original, SiteMaker MakeSite) {
  CausesByAccess Result;
  trace(Original, {mayOverflow, overflows, isIndexArithmetic, false}, MakeSite, Result);
  trace(Original, {choosesLane, leavesVector, computes, true}, MakeSite, Result);
  return Result;
}

} // namespace gridfold
