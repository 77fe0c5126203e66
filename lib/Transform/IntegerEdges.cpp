/// \file
/// Soundness: each edit replaces poison by a value, and changes nothing else. The promise not to
/// overflow stays on a loop's counter, and on what only ever becomes an address. A program in which
/// those wrap leaves its arrays without gridfold too.
#include "gridfold/Transform/IntegerEdges.h"

#include "gridfold/Compat/LLVM.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gridfold {
namespace {

/// Its low bits depend only on those of its operands.
bool passesOn(const Instruction &I) {
  return I.getType()->isIntOrIntVectorTy() &&
         (isa<PHINode, ZExtInst, SExtInst, TruncInst>(I) ||
          match(&I, m_AddLike(m_Value(), m_Value())) ||
          is_contained({Instruction::Sub, Instruction::Mul, Instruction::Shl}, I.getOpcode()));
}

/// The step of the loop that \p Test ends, if it compares that loop's counter.
const BinaryOperator *stepTestedBy(const Instruction &Test) {
  const Instruction *Branch = Test.getParent()->getTerminator();
  if (!isa<ICmpInst>(Test) || compat::branchCondition(*Branch) != &Test)
    return nullptr;
  for (const Value *Operand : Test.operand_values()) {
    const auto *Step = dyn_cast<BinaryOperator>(Operand);
    PHINode *Counter = nullptr;
    Value *Start = nullptr;
    Value *Stride = nullptr;
    if (Step && Step->getOpcode() == Instruction::Add &&
        matchSimpleRecurrence(Step, Counter, Start, Stride) &&
        is_contained(successors(Branch), Counter->getParent()))
      return Step;
  }
  return nullptr;
}

/// The values whose every bit a program may see.
SmallSetVector<const Value *, 32> observedIn(const Function &F) {
  SmallSetVector<const Value *, 32> Observed;
  SmallPtrSet<const Value *, 4> Steps;
  for (const Instruction &I : instructions(F)) {
    const Value *Step = stepTestedBy(I);
    Steps.insert(Step);
    for (const Value *Operand : I.operand_values())
      if (Operand != Step && !isa<GetElementPtrInst>(I) && !passesOn(I))
        Observed.insert(Operand);
  }
  for (size_t Next = 0; Next < Observed.size(); ++Next)
    if (const auto *I = dyn_cast<Instruction>(Observed[Next]); I && passesOn(*I))
      compat::insertAll(Observed, I->operand_values());
  Observed.remove_if([&](const Value *V) { return Steps.contains(V); });
  return Observed;
}

} // namespace

void defineIntegerEdges(Function &F) {
  const auto Observed = observedIn(F);
  for (Instruction &I : instructions(F)) {
    const unsigned Bits = I.getType()->getScalarSizeInBits();
    const bool ShiftsByVariable = I.isShift() && !isa<Constant>(I.getOperand(1));
    if (isa<BinaryOperator, CastInst, ICmpInst>(I) && !isa<FPMathOperator>(I) &&
        (Observed.contains(&I) || ShiftsByVariable))
      I.dropPoisonGeneratingFlags();
    if (ShiftsByVariable && isPowerOf2_32(Bits))
      I.setOperand(1, IRBuilder<>(&I).CreateAnd(I.getOperand(1), Bits - 1));
    if (match(&I, m_Intrinsic<Intrinsic::abs>()))
      I.setOperand(1, ConstantInt::getFalse(I.getContext()));
  }
}

} // namespace gridfold
