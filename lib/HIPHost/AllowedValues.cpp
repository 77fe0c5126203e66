/// \file
/// Finds the values that a test such as `if (n != 32 && n != 64) return;` lets through. A range
/// would hold all that lie between them too.
#include "Evaluator.h"

#include "gridfold/Compat/LLVM.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gridfold {

/// If \p V equals none of the constants with which it is compared.
static std::optional<bool> outcomeForOthers(Value *Condition, const Value &V, unsigned Depth = 0) {
  constexpr unsigned MaxDepth = 8;
  if (const auto *Test = dyn_cast<ICmpInst>(Condition); Test && Test->isEquality() &&
                                                        Test->getOperand(0) == &V &&
                                                        isa<ConstantInt>(Test->getOperand(1)))
    return !Test->isTrueWhenEqual();
  Value *A = nullptr;
  Value *B = nullptr;
  if (Depth == MaxDepth || !match(Condition, m_LogicalOp(m_Value(A), m_Value(B))))
    return std::nullopt;
  const bool Settles = match(Condition, m_LogicalOr());
  const std::optional<bool> Left = outcomeForOthers(A, V, Depth + 1);
  const std::optional<bool> Right = outcomeForOthers(B, V, Depth + 1);
  return Left == Settles || Right == Settles ? Settles : Left == Right ? Left : std::nullopt;
}

Evaluator::Sieve::Sieve(Value &V, Function &F) {
  for (User *U : V.users()) {
    if (auto *Switch = dyn_cast<SwitchInst>(U))
      for (const auto &Each : Switch->cases())
        Named.insert(Each.getCaseValue());
    else if (isa<ICmpInst>(U) && outcomeForOthers(U, V))
      Named.insert(cast<ConstantInt>(U->getOperand(1)));
  }
  if (Named.size() < 2 || Named.size() > MaxAlternatives ||
      any_of(Named, [](const ConstantInt *C) { return C->getValue().ugt(UINT_MAX); })) {
    Named.clear();
    return;
  }
  Open.insert(&F.front());
  for (size_t Next = 0; Next < Open.size();) {
    const Instruction &Exit = Open[Next++]->back();
    Value *Condition = compat::branchCondition(Exit);
    if (const std::optional<bool> Outcome =
            Condition ? outcomeForOthers(Condition, V) : std::nullopt)
      Open.insert(Exit.getSuccessor(*Outcome ? 0 : 1));
    else if (isa<SwitchInst>(Exit) && Exit.getOperand(0) == &V)
      Open.insert(cast<SwitchInst>(Exit).getDefaultDest());
    else
      compat::insertAll(Open, successors(&Exit));
  }
}

std::vector<Case> Evaluator::withAllowedValues(ValueAt Use, const Case &C) {
  for (unsigned Frame = 0; Frame < MaxFrames && isa<Argument, Instruction>(Use.V); ++Frame) {
    const Sieve &Own = Sieves.try_emplace(Use.V, *Use.V, *Use.At->getFunction()).first->second;
    // A case gives a minimum's number another meaning.
    if (!Own.Named.empty() && !Own.Open.contains(Use.At->getParent()) &&
        !isa<MinMaxIntrinsic>(Use.V)) {
      std::vector<Case> Cases;
      for (const ConstantInt *Each : Own.Named)
        Cases.emplace_back(C)[Use.V] = Each->getZExtValue();
      return Cases;
    }
    auto *Parameter = dyn_cast<Argument>(Use.V);
    CallBase *Call = Parameter ? callerOf(*Parameter->getParent(), C) : nullptr;
    if (!Call)
      break;
    Use = {Call->getArgOperand(Parameter->getArgNo()), Call};
  }
  return {};
}

} // namespace gridfold
