/// \file
/// The AMDGPU intrinsics that only compute, and the results that the IR leaves open. What the GPU
/// approximates is exact here.

#include "Lowering.h"

#include "llvm/IR/InlineAsm.h"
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

/// The GPU converts to 32 bits and clamps, or from a half to 16 bits. The back end cuts a narrower
/// result out of that, and puts a wider one together from two.
Value *convert(IRBuilderBase &B, Value *X, Type *To, bool IsSigned) {
  Type *From = X->getType();
  auto Clamped = [&](Value *V, unsigned Bits, bool Signed) {
    return B.CreateIntrinsic(To->getWithNewBitWidth(Bits),
                             Signed ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat, {V});
  };
  const unsigned Bits = To->getScalarSizeInBits();
  const bool IsHalf = From->getScalarType()->isHalfTy();
  if (Bits <= 32 || IsHalf) {
    IsSigned |= Bits < 16;
    return B.CreateIntCast(Clamped(X, IsHalf && Bits <= 16 ? 16 : 32, IsSigned), To, IsSigned);
  }
  if (Bits != 64 || From->getScalarType()->isBFloatTy())
    return Clamped(X, Bits, IsSigned);
  Value *Whole = B.CreateUnaryIntrinsic(Intrinsic::trunc, X);
  // A float has too few bits for the low half of a negative number, so its sign is put back last.
  const bool SplitsSign = IsSigned && From->getScalarType()->isFloatTy();
  Value *Size = SplitsSign ? B.CreateUnaryIntrinsic(Intrinsic::fabs, Whole) : Whole;
  Value *High =
      B.CreateUnaryIntrinsic(Intrinsic::floor, B.CreateFMul(Size, ConstantFP::get(From, 0x1p-32)));
  Value *Low =
      B.CreateIntrinsic(From, Intrinsic::fma, {High, ConstantFP::get(From, -0x1p32), Size});
  Value *Both =
      B.CreateOr(B.CreateShl(B.CreateZExt(Clamped(High, 32, IsSigned && !SplitsSign), To), 32),
                 B.CreateZExt(Clamped(Low, 32, /*Signed=*/false), To));
  if (!SplitsSign)
    return Both;
  return B.CreateSelect(B.CreateIsNeg(B.CreateBitCast(Whole, To->getWithNewBitWidth(32))),
                        B.CreateNeg(Both), Both);
}

/// What the GPU's compiler must not fold, the CPU's must not either.
Value *hidden(IRBuilderBase &B, Value *X) {
  auto *Signature = FunctionType::get(X->getType(), X->getType(), /*isVarArg=*/false);
  CallInst *Copy = B.CreateCall(InlineAsm::get(Signature, "", "=r,0", /*hasSideEffects=*/false), X);
  Copy->setDoesNotAccessMemory();
  return Copy;
}

} // namespace

void defineAsOnGpu(Instruction &I) {
  IRBuilder<> B(&I);
  const unsigned Bits = I.getType()->getScalarSizeInBits();
  if (isa<FPToSIInst, FPToUIInst>(I)) {
    I.replaceAllUsesWith(convert(B, I.getOperand(0), I.getType(), isa<FPToSIInst>(I)));
  } else if (I.isShift() && is_contained({16U, 32U, 64U}, Bits)) {
    I.setOperand(1, B.CreateAnd(I.getOperand(1), Bits - 1));
    I.dropPoisonGeneratingFlags();
  } else if (I.isIntDivRem() && !isa<Constant>(I.getOperand(1))) {
    // On a GPU a division by zero gives some value, and a later test may well discard it.
    Type *T = I.getType();
    Value *Divisor = B.CreateFreeze(I.getOperand(1));
    Value *Traps = B.CreateIsNull(Divisor);
    // The lowest number over -1 wraps round to itself.
    if (is_contained({Instruction::SDiv, Instruction::SRem}, I.getOpcode())) {
      Value *IsLowest = B.CreateICmpEQ(B.CreateFreeze(I.getOperand(0)),
                                       ConstantInt::get(T, APInt::getSignedMinValue(Bits)));
      Traps = B.CreateOr(
          Traps, B.CreateAnd(IsLowest, B.CreateICmpEQ(Divisor, Constant::getAllOnesValue(T))));
    }
    I.setOperand(1, B.CreateSelect(Traps, ConstantInt::get(T, 1), Divisor));
  }
}

Value *lowerArithmetic(MachineBuilder &B, CallInst &Call) {
  if (Call.arg_empty())
    return nullptr;
  Value *X = Call.getArgOperand(0);
  if (Call.getIntrinsicID() == Intrinsic::amdgcn_softwqm)
    return isa<ConstantInt>(X) ? hidden(B, X) : X;
  return X->getType()->isFPOrFPVectorTy() ? lowerFloating(B, Call) : lowerInteger(B, Call);
}

} // namespace gridfold
