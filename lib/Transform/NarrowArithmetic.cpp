/// \file
/// Operations whose operands are small enough for a cheaper instruction.
///
/// Soundness: where the operation runs, both operands are shown to lie in [0, 2^31), or [0, 2^24).
/// Their low words then are their values, signed and unsigned operations agree, and no division
/// overflows. A product of two 24-bit numbers has the same low word whichever instruction makes it.
#include "Narrower.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"

using namespace llvm;

namespace gridfold {

namespace {

Value *narrowed(Narrower &N, Instruction &I) {
  Value *Left = N.lowWord(I.getOperand(0));
  Value *Right = N.lowWord(I.getOperand(1));
  IRBuilder<> B(&I);
  if (auto *Test = dyn_cast<ICmpInst>(&I))
    return B.CreateICmp(Test->getPredicate(), Left, Right);
  if (I.isIntDivRem()) {
    const bool IsDivision =
        I.getOpcode() == Instruction::SDiv || I.getOpcode() == Instruction::UDiv;
    return B.CreateZExt(IsDivision ? B.CreateUDiv(Left, Right) : B.CreateURem(Left, Right),
                        I.getType());
  }
  if (I.getType()->isIntegerTy(32))
    return B.CreateIntrinsic(Intrinsic::amdgcn_mul_u24, I.getType(), {Left, Right});
  return B.CreateMul(B.CreateZExt(Left, I.getType()), B.CreateZExt(Right, I.getType()));
}

/// The rule that would apply, and the bits that the operands must fit in.
std::optional<std::pair<StringRef, unsigned>> ruleFor(const Narrower &N, const Instruction &I) {
  if (!isa<ICmpInst, BinaryOperator>(I))
    return std::nullopt;
  const bool IsWide = I.getOperand(0)->getType()->isIntegerTy(64);
  if (!IsWide && !I.getOperand(0)->getType()->isIntegerTy(32))
    return std::nullopt;
  if (I.getOpcode() == Instruction::SDiv || I.getOpcode() == Instruction::SRem ||
      (IsWide && I.isIntDivRem()))
    return {{"NarrowDivision", 31}};
  if (IsWide && isa<ICmpInst>(I))
    return {{"NarrowComparison", 31}};
  if (I.getOpcode() != Instruction::Mul || isa<Constant>(I.getOperand(1)))
    return std::nullopt;
  if (IsWide && !(isa<ZExtInst>(I.getOperand(0)) && isa<ZExtInst>(I.getOperand(1))))
    return {{"NarrowProduct", 31}};
  // The scalar unit multiplies 32 bits as fast, and has no 24-bit form.
  if (!IsWide && N.varies(&I))
    return {{"Multiply24", 24}};
  return std::nullopt;
}

} // namespace

void narrowArithmetic(Narrower &N) {
  for (Instruction &I : instructions(N.F))
    if (const auto Rule = ruleFor(N, I);
        Rule && all_of(I.operands(), [&](Value *V) { return N.fits(V, I, Rule->second); }))
      N.plan(I, Rule->first, [&] { I.replaceAllUsesWith(narrowed(N, I)); });
}

} // namespace gridfold
