/// \file
/// Within a block, the back end moves a negation from one operation into another. It takes `0 - x`
/// for `-x` in whatever uses it, which changes the sign of a zero. It also subtracts a product by
/// adding one with a negated factor, and packed numbers by adding their negations, which both
/// change the sign of a NaN. So operations that stood apart in stock's code are kept apart.
///
/// Soundness: an opaque copy is the identity.
#include "gridfold/Transform/Signs.h"

#include "gridfold/Transform/Veil.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gridfold {
namespace {

bool subtractsFromZero(Value *V) { return match(V, m_FSub(m_AnyZeroFP(), m_Value())); }

bool takesNegation(Value *V) {
  return isa<UnaryOperator, FPExtInst, FPTruncInst>(V) || match(V, m_FMul(m_Value(), m_Value())) ||
         match(V, m_FDiv(m_Value(), m_Value())) || match(V, m_Intrinsic<Intrinsic::fma>());
}

/// Whether a value that \p Matches is not beside \p Operand's user, but may come to be.
bool mayMeet(const Use &Operand, bool (*Matches)(Value *)) {
  SmallSetVector<Value *, 8> Sources;
  Sources.insert(Operand);
  constexpr size_t MaxSources = 32;
  for (size_t Next = 0; Next < std::min(Sources.size(), MaxSources); ++Next)
    if (isa<PHINode, SelectInst>(Sources[Next]))
      for (Value *Arm : cast<User>(Sources[Next])->operand_values())
        Sources.insert(Arm);
  const auto *Direct = dyn_cast<Instruction>(Operand);
  const bool IsBeside =
      Direct && Direct->getParent() == cast<Instruction>(Operand.getUser())->getParent();
  return any_of(drop_begin(Sources, IsBeside ? 1 : 0), Matches) || Sources.size() > MaxSources;
}

/// The back end unpacks a packed subtraction of which only one lane is taken. So that lane must not
/// be packed again, and any other packed subtraction must not come to be unpacked.
Instruction *resultOfPackedSubtraction(Instruction &I) {
  if (I.getOpcode() != Instruction::FSub || !I.getType()->isVectorTy() || isFast(I))
    return nullptr;
  auto *Lane = I.hasOneUse() ? dyn_cast<ExtractElementInst>(I.user_back()) : nullptr;
  return Lane && Lane->getParent() == I.getParent() ? Lane : &I;
}

} // namespace

void keepSigns(Function &F) {
  SmallSetVector<Use *, 8> Apart;
  SmallSetVector<Use *, 8> Negated;
  SmallVector<Instruction *> Differences;
  for (Instruction &I : instructions(F)) {
    if (Instruction *Result = resultOfPackedSubtraction(I))
      Differences.push_back(Result);
    if (isa<PHINode, SelectInst, StoreInst>(I) || isFast(I))
      continue;
    for (Use &Operand : I.operands())
      if (Operand->getType()->isFPOrFPVectorTy() && mayMeet(Operand, subtractsFromZero))
        Apart.insert(&Operand);
    if (I.getOpcode() == Instruction::FSub || isa<UnaryOperator>(I))
      Negated.insert(&I.getOperandUse(I.getNumOperands() - 1));
  }
  for (size_t Next = 0; Next < Negated.size(); ++Next) {
    Use &Operand = *Negated[Next];
    if (mayMeet(Operand, takesNegation))
      Apart.insert(&Operand);
    else if (takesNegation(Operand))
      for (Use &Part : cast<User>(Operand)->operands())
        Negated.insert(&Part);
  }
  for (Use *Operand : Apart)
    makeOpaque(*Operand);
  for (Instruction *Result : Differences) {
    const SmallVector<Use *> Uses(make_pointer_range(Result->uses()));
    IRBuilder<> B(Result->getNextNode());
    Value *Copy = opaque(B, Result);
    for (Use *U : Uses)
      U->set(Copy);
  }
}

} // namespace gridfold
