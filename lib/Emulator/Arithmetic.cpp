/// \file
/// The AMDGPU intrinsics that only compute. Those that the GPU approximates are exact here.

#include "Lowering.h"

#include "llvm/IR/IntrinsicsAMDGPU.h"

#include <numbers>

using namespace llvm;

namespace gridfold {
namespace {

Value *lowerFloating(MachineBuilder &B, CallInst &Call) {
  Value *X = Call.getArgOperand(0);
  Type *T = X->getType();
  auto Unary = [&](Intrinsic::ID ID, Value *V) { return B.CreateUnaryIntrinsic(ID, V); };
  auto Number = [&](double V) { return ConstantFP::get(T, V); };
  auto Split = [&](unsigned Part) {
    return B.CreateExtractValue(B.CreateIntrinsic(Intrinsic::frexp, {T, B.getInt32Ty()}, {X}),
                                Part);
  };
  switch (Call.getIntrinsicID()) {
  // LLVM folds this one as fused, so it must run fused.
  case Intrinsic::fmuladd:
    return B.CreateIntrinsic(X->getType(), Intrinsic::fma,
                             {X, Call.getArgOperand(1), Call.getArgOperand(2)});
  case Intrinsic::canonicalize:
    return X;
  case Intrinsic::amdgcn_rcp:
    return B.CreateFDiv(Number(1), X);
  case Intrinsic::amdgcn_rsq:
    return B.CreateFDiv(Number(1), Unary(Intrinsic::sqrt, X));
  case Intrinsic::amdgcn_sqrt:
    return Unary(Intrinsic::sqrt, X);
  case Intrinsic::amdgcn_exp2:
    return Unary(Intrinsic::exp2, X);
  case Intrinsic::amdgcn_log:
    return Unary(Intrinsic::log2, X);
  // These two take whole turns.
  case Intrinsic::amdgcn_sin:
    return Unary(Intrinsic::sin, B.CreateFMul(X, Number(2 * std::numbers::pi)));
  case Intrinsic::amdgcn_cos:
    return Unary(Intrinsic::cos, B.CreateFMul(X, Number(2 * std::numbers::pi)));
  case Intrinsic::amdgcn_fract: {
    APFloat BelowOne = APFloat::getOne(T->getFltSemantics());
    BelowOne.next(/*nextDown=*/true);
    return B.CreateMinimum(B.CreateFSub(X, Unary(Intrinsic::floor, X)),
                           ConstantFP::get(T, BelowOne));
  }
  case Intrinsic::amdgcn_frexp_mant:
    return Split(0);
  case Intrinsic::amdgcn_frexp_exp:
    return B.CreateTrunc(B.CreateSelect(B.createIsFPClass(X, fcFinite), Split(1), B.getInt32(0)),
                         Call.getType());
  case Intrinsic::amdgcn_fmed3: {
    Value *Y = Call.getArgOperand(1);
    return B.CreateMaxNum(B.CreateMinNum(X, Y),
                          B.CreateMinNum(B.CreateMaxNum(X, Y), Call.getArgOperand(2)));
  }
  case Intrinsic::amdgcn_class: {
    const auto *Mask = dyn_cast<ConstantInt>(Call.getArgOperand(1));
    return Mask ? B.createIsFPClass(X, Mask->getZExtValue() & fcAllFlags) : nullptr;
  }
  default:
    return nullptr;
  }
}

Value *lowerInteger(MachineBuilder &B, CallInst &Call) {
  Value *X = Call.getArgOperand(0);
  auto Product24 = [&](bool IsSigned) {
    auto Low = [&](Value *V) {
      return B.CreateIntCast(B.CreateTrunc(V, B.getIntNTy(24)), Call.getType(), IsSigned);
    };
    return B.CreateMul(Low(X), Low(Call.getArgOperand(1)));
  };
  switch (Call.getIntrinsicID()) {
  case Intrinsic::amdgcn_mul_i24:
    return Product24(true);
  case Intrinsic::amdgcn_mul_u24:
    return Product24(false);
  case Intrinsic::amdgcn_ubfe: {
    Type *T = X->getType();
    auto Count = [&](unsigned Index) {
      return B.CreateZExt(B.CreateAnd(Call.getArgOperand(Index), T->getIntegerBitWidth() - 1), T);
    };
    return B.CreateAnd(B.CreateLShr(X, Count(1)),
                       B.CreateNot(B.CreateShl(Constant::getAllOnesValue(T), Count(2))));
  }
  default:
    return nullptr;
  }
}

} // namespace

Value *lowerArithmetic(MachineBuilder &B, CallInst &Call) {
  if (Call.arg_empty())
    return nullptr;
  return Call.getArgOperand(0)->getType()->isFPOrFPVectorTy() ? lowerFloating(B, Call)
                                                              : lowerInteger(B, Call);
}

} // namespace gridfold
