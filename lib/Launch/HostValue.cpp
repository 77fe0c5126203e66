#include "gridfold/Launch/HostValue.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace gridfold {
namespace {

Value *isUsableDivisor(IRBuilderBase &B, Value *Divisor) {
  Type *T = Divisor->getType();
  return B.CreateICmpULT(B.CreateSub(Divisor, ConstantInt::get(T, 1)),
                         ConstantInt::get(T, MaxHostDivisor));
}

/// It works in 64 bits throughout, since a wider division would need a library.
Value *reciprocalPart(IRBuilderBase &B, const HostValue &V, Value *Divisor) {
  Value *One = B.getInt64(1);
  Value *Zeros = B.CreateBinaryIntrinsic(Intrinsic::ctlz, B.CreateSub(Divisor, One), B.getFalse());
  Value *Log = B.CreateSub(B.getInt64(64), Zeros);
  if (V.Is == HostValue::Log2)
    return Log;
  // Modulo 2^W, each multiplier is floor(2^W * Rest / d) + 1 with Rest <= d < 2^31. This is long
  // division, with digits of 32 bits.
  Value *Power = B.CreateShl(One, Log);
  Value *Rest = V.Is == HostValue::Multiplier ? B.CreateSub(Power, Divisor)
                                              : B.CreateLShr(B.CreateAdd(Power, One), 1);
  Value *Quotient = B.getInt64(0);
  for (uint64_t Done = 0; Done < V.Bits; Done += 32) {
    Rest = B.CreateShl(Done == 0 ? Rest : B.CreateURem(Rest, Divisor), 32);
    Value *Digit = B.CreateUDiv(Rest, Divisor);
    Quotient = B.CreateAdd(B.CreateShl(Quotient, 32), Digit);
  }
  return B.CreateAdd(Quotient, One);
}

} // namespace

bool HostValues::startsWith(const HostValues &Other) const {
  return Other.List.empty() ||
         (After == Other.After && equal(ArrayRef(List).take_front(Other.List.size()), Other.List));
}

Value *HostValueBuilder::build(const HostValue &V) {
  for (const auto &[Earlier, Result] : Built)
    if (*Earlier == V)
      return Result;
  Value *Result = emit(V);
  return Built.emplace_back(&V, Result).second;
}

Value *HostValueBuilder::emit(const HostValue &V) {
  IntegerType *T = B.getIntNTy(V.Bits);
  const auto Operands = map_to_vector(V.Operands, [&](const HostValue &Op) { return build(Op); });
  switch (V.Is) {
  case HostValue::Constant:
    return ConstantInt::get(T, V.Number);
  case HostValue::Argument:
  case HostValue::Block:
  case HostValue::Grid:
    return B.CreateZExtOrTrunc(Leaf(V), T);
  case HostValue::Binary:
    if (Instruction::isIntDivRem(V.Number))
      Require(isUsableDivisor(B, Operands[1]));
    if (Instruction::isShift(V.Number))
      Require(B.CreateICmpULT(Operands[1], ConstantInt::get(T, V.Bits)));
    return B.CreateBinOp(static_cast<Instruction::BinaryOps>(V.Number), Operands[0], Operands[1]);
  case HostValue::Cast:
    return B.CreateCast(static_cast<Instruction::CastOps>(V.Number), Operands[0], T);
  case HostValue::MinMax:
    return B.CreateSelect(
        B.CreateICmp(static_cast<CmpInst::Predicate>(V.Number), Operands[0], Operands[1]),
        Operands[0], Operands[1]);
  case HostValue::AtMost:
    Require(B.CreateICmpULE(Operands[0], ConstantInt::get(T, V.Number)));
    return Operands[0];
  case HostValue::Log2:
  case HostValue::Multiplier:
  case HostValue::SignedMultiplier:
    Require(isUsableDivisor(B, Operands[0]));
    return B.CreateTrunc(reciprocalPart(B, V, B.CreateZExt(Operands[0], B.getInt64Ty())), T);
  }
  llvm_unreachable("every kind has its code");
}

template <> struct JsonFields<HostValue> {
  static void visit(auto &V, auto Visit) {
    Visit("kind", V.Is);
    Visit("bits", V.Bits);
    Visit("number", V.Number);
    Visit("offset", V.Offset);
    Visit("operands", V.Operands);
  }
};
GRIDFOLD_DEFINE_JSON(HostValue)

template <> struct JsonFields<HostValues> {
  static void visit(auto &V, auto Visit) {
    Visit("after", V.After);
    Visit("list", V.List);
    Visit("conditions", V.Conditions);
  }
};
GRIDFOLD_DEFINE_JSON(HostValues)

} // namespace gridfold
