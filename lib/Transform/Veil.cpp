/// \file
/// Soundness: a veil and an opaque copy are both the identity, so adding or lifting one changes no
/// value. An operation whose operands are veiled has only the constants that stock clang gave it,
/// so LLVM has nothing new to fold, and the GPU does the operation that it did before.
#include "gridfold/Transform/Veil.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gridfold {
namespace {

constexpr StringLiteral DividesByZeroAttr = "gridfold-divides-by-zero";

/// It asks for the helper lanes of a pixel shader, of which a kernel has none.
constexpr Intrinsic::ID Opaque = Intrinsic::amdgcn_softwqm;

/// Without this, a call of that intrinsic is a veil.
constexpr StringLiteral LastingAttr = "gridfold-opaque";

Intrinsic::ID intrinsicOf(const Value &V) {
  const auto *Call = dyn_cast<IntrinsicInst>(&V);
  return Call ? Call->getIntrinsicID() : Intrinsic::not_intrinsic;
}

Value *unveiled(Value *V) {
  while (isVeil(*V))
    V = cast<CallInst>(V)->getArgOperand(0);
  return V;
}

bool isFloat(const Value *V) { return V->getType()->isFPOrFPVectorTy(); }

bool truncatesToHalf(const Value *V) {
  return isa<FPTruncInst>(V) && V->getType()->getScalarSizeInBits() == 16;
}

/// It rounds, flushes, clamps or approximates. A negation counts because LLVM would move it into
/// a product, which changes the sign of a NaN.
bool isFloatArithmetic(const Instruction &I) {
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    return Call->doesNotAccessMemory() && !Call->isConvergent() &&
           (isFloat(Call) || any_of(Call->args(), isFloat)) &&
           !is_contained<Intrinsic::ID>(
               {Intrinsic::fabs, Intrinsic::copysign, Intrinsic::arithmetic_fence, Opaque},
               Call->getIntrinsicID());
  // The GPU goes through float, and so rounds twice.
  if (isa<SIToFPInst, UIToFPInst>(I))
    return I.getType()->getScalarType()->isBFloatTy();
  return isa<BinaryOperator, UnaryOperator, FCmpInst, FPToSIInst, FPToUIInst, FPTruncInst,
             FPExtInst>(I) &&
         isFloat(I.getOperand(0));
}

/// The operand for which an integer operation is undefined at zero, if it has one.
Use *nonZeroOperand(Instruction &I) {
  if (I.isIntDivRem())
    return &I.getOperandUse(1);
  return is_contained({Intrinsic::ctlz, Intrinsic::cttz}, intrinsicOf(I)) &&
                 match(I.getOperand(1), m_One())
             ? &I.getOperandUse(0)
             : nullptr;
}

/// A signed division also overflows for -1.
bool isDefinedFor(const Instruction &I, const Value *Operand) {
  const SimplifyQuery Query(I.getDataLayout(), &I);
  const APInt *Known = nullptr;
  return isKnownNonZero(Operand, Query) &&
         (!is_contained({Instruction::SDiv, Instruction::SRem}, I.getOpcode()) ||
          (match(Operand, m_APInt(Known)) ? !Known->isAllOnes()
                                          : isKnownNonNegative(Operand, Query)));
}

/// A dividend of 0 or 1 would fold its division away, as if the divisor could not be zero.
bool unveilIntegers(Instruction &I) {
  auto Unveil = [](Use &Operand) {
    const bool WasVeiled = isVeil(*Operand);
    Operand.set(unveiled(Operand));
    return WasVeiled;
  };
  Use *Operand = nonZeroOperand(I);
  if (!Operand)
    return false;
  const bool Changed = isVeil(**Operand) && isDefinedFor(I, unveiled(*Operand)) && Unveil(*Operand);
  if (!I.isIntDivRem() ||
      (isVeil(**Operand) && (match(unveiled(*Operand), m_Zero()) ||
                             match(unveiled(I.getOperand(0)), m_CombineOr(m_Zero(), m_One())))))
    return Changed;
  return Unveil(I.getOperandUse(0)) || Changed;
}

/// The back end converts a number to 32 bits, and takes the result to fit a narrower type. If it
/// does not, the high bits show in the arithmetic that follows, which must then stay as it is.
void veilNarrowConversions(Function &F) {
  SmallSetVector<Instruction *, 8> Reached;
  for (Instruction &I : instructions(F))
    if (isa<FPToSIInst, FPToUIInst>(I) && I.getType()->getScalarSizeInBits() < 32)
      Reached.insert(&I);
  const size_t Conversions = Reached.size();
  for (size_t Next = 0; Next < Reached.size(); ++Next)
    for (User *U : Reached[Next]->users())
      if (auto *I = cast<Instruction>(U);
          isa<BinaryOperator, CastInst, ICmpInst, MinMaxIntrinsic>(I) &&
          I->getParent() == Reached[Next]->getParent() && I->getType()->isIntOrIntVectorTy() &&
          !I->getOperand(0)->getType()->isIntOrIntVectorTy(1))
        Reached.insert(I);
  for (Instruction *I : drop_begin(Reached, Conversions))
    for (Use &Operand : I->operands())
      if (!isa<Constant>(Operand))
        addVeil(Operand);
}

/// No mode of the GPU flushes it, and no flag of an operation rules it out.
bool isOrdinary(const Constant *C) {
  if (const auto *Vector = dyn_cast<FixedVectorType>(C->getType()))
    return all_of(seq(Vector->getNumElements()), [&](unsigned Lane) {
      const Constant *Element = C->getAggregateElement(Lane);
      return Element && isOrdinary(Element);
    });
  const auto *Number = dyn_cast<ConstantFP>(C);
  return Number ? Number->isZero() ||
                      (Number->getValue().isNormal() && !Number->getValue().isSmallestNormalized())
                : isa<ConstantInt>(C);
}

/// Whether the GPU gives what IEEE 754 does, for ordinary operands and an ordinary result.
bool isExact(const Instruction &I) {
  // One instruction may do the operation and round it to half, with a single rounding.
  if (any_of(I.users(), [](const User *U) { return any_of(U->users(), truncatesToHalf); }))
    return false;
  // The back end may take this for a negation; see Signs.cpp.
  if (match(&I, m_FSub(m_AnyZeroFP(), m_Value())))
    return false;
  const auto *Operation = dyn_cast<FPMathOperator>(&I);
  if (I.getOpcode() == Instruction::FDiv || intrinsicOf(I) == Intrinsic::sqrt)
    return I.getType()->getScalarSizeInBits() >= 32 && Operation->getFPAccuracy() == 0 &&
           !I.hasApproxFunc() && !I.hasAllowReciprocal();
  using namespace Intrinsic;
  if (isa<CallInst>(I))
    return is_contained<ID>({Intrinsic::fma, Intrinsic::floor, Intrinsic::ceil, Intrinsic::trunc,
                             Intrinsic::rint, Intrinsic::round, Intrinsic::roundeven, is_fpclass},
                            intrinsicOf(I));
  return I.getOpcode() != Instruction::FRem && !truncatesToHalf(&I) &&
         !isa<SIToFPInst, UIToFPInst>(I);
}

Constant *evaluate(Instruction &I) {
  SmallVector<Constant *, 4> Operands;
  for (Value *Operand : I.operand_values()) {
    auto *C = dyn_cast<Constant>(unveiled(Operand));
    if (!C || (!isa<Function>(C) && !isOrdinary(C)))
      return nullptr;
    Operands.push_back(C);
  }
  Constant *Result =
      isExact(I) || isFast(I) ? ConstantFoldInstOperands(&I, Operands, I.getDataLayout()) : nullptr;
  return Result && isOrdinary(Result) ? Result : nullptr;
}

// Soundness: both round the same real number once, and neither flushes in this mode.
Value *multiplyByInverse(Instruction &I) {
  const APFloat *Divisor = nullptr;
  if (I.getOpcode() != Instruction::FDiv || !match(unveiled(I.getOperand(1)), m_APFloat(Divisor)) ||
      !isExact(I) ||
      I.getFunction()->getDenormalMode(Divisor->getSemantics()) != DenormalMode::getIEEE())
    return nullptr;
  APFloat Inverse = *Divisor;
  if (!Divisor->getExactInverse(&Inverse))
    return nullptr;
  Instruction *Product = IRBuilder<>(&I).Insert(
      BinaryOperator::CreateFMul(I.getOperand(0), ConstantFP::get(I.getType(), Inverse)));
  addVeil(Product->getOperandUse(1));
  return Product;
}

/// The back end folds through these too, also into the arms of a choice.
bool showsConstant(const Value *V, unsigned Depth = 0) {
  constexpr unsigned MaxDepth = 8;
  if (isa<Constant>(V))
    return !isa<UndefValue>(V) || Depth == 0;
  const bool PassesOn = isa<SelectInst, UnaryOperator, BitCastInst, FreezeInst, InsertElementInst,
                            ExtractElementInst, ShuffleVectorInst>(V) ||
                        is_contained({Intrinsic::fabs, Intrinsic::copysign}, intrinsicOf(*V)) ||
                        isVeil(*V);
  if (!PassesOn || Depth == MaxDepth)
    return PassesOn;
  // A lane's number and a callee are constants of another kind.
  const auto *I = cast<Instruction>(V);
  const unsigned Values =
      I->getNumOperands() - (isa<InsertElementInst, ExtractElementInst, CallInst>(I) ? 1 : 0);
  return any_of(seq(Values),
                [&](unsigned Index) { return showsConstant(I->getOperand(Index), Depth + 1); });
}

} // namespace

bool isFast(const Instruction &I) { return isa<FPMathOperator>(I) && I.hasAllowReassoc(); }

Value *opaque(IRBuilderBase &B, Value *V) {
  Type *T = V->getType();
  // The lanes may be joined below, and one that is poison would then spoil them all.
  if (auto *C = dyn_cast<Constant>(V); C && C->containsUndefOrPoisonElement())
    V = Constant::replaceUndefsWith(C, Constant::getNullValue(T->getScalarType()));
  if (T->isIntegerTy(32) || T->isIntegerTy(64) ||
      ((T->isHalfTy() || T->isFloatTy() || T->isDoubleTy()) && !isa<Constant>(V))) {
    auto *Copy = cast<CallInst>(B.CreateUnaryIntrinsic(Opaque, V));
    Copy->addFnAttr(Attribute::get(B.getContext(), LastingAttr));
    return Copy;
  }
  // The back end takes only types for which it has registers. A constant goes as an integer, since
  // how often a float constant is used decides whether the back end negates it.
  if (const auto *Vector = dyn_cast<FixedVectorType>(T); Vector && T->isIntOrIntVectorTy()) {
    Value *Result = PoisonValue::get(T);
    for (const uint64_t Lane : seq(Vector->getNumElements()))
      Result = B.CreateInsertElement(Result, opaque(B, B.CreateExtractElement(V, Lane)), Lane);
    return Result;
  }
  const unsigned Bits = T->getPrimitiveSizeInBits();
  Value *Word = B.CreateZExt(B.CreateBitCast(V, B.getIntNTy(Bits)), B.getIntNTy(alignTo(Bits, 32)));
  if (Bits > 64)
    Word = B.CreateBitCast(Word, FixedVectorType::get(B.getInt32Ty(), divideCeil(Bits, 32)));
  Word = B.CreateBitCast(opaque(B, Word), B.getIntNTy(alignTo(Bits, 32)));
  return B.CreateBitCast(B.CreateTrunc(Word, B.getIntNTy(Bits)), T);
}

// A fence costs nothing when LLVM weighs a loop. But it takes no integers, it shows whether a
// number is infinite or negative, and the back end fails on it.
void addVeil(Use &Operand) {
  auto *User = cast<Instruction>(Operand.getUser());
  const auto *Operation = dyn_cast<FPMathOperator>(User);
  const bool MayBePoison = !Operation || Operation->hasNoInfs() || Operation->hasNoNaNs();
  Operand.set(IRBuilder<>(User).CreateUnaryIntrinsic(
      Operand->getType()->isFPOrFPVectorTy() && !MayBePoison ? Intrinsic::arithmetic_fence : Opaque,
      Operand));
}

void makeOpaque(Use &Operand) {
  IRBuilder<> B(cast<Instruction>(Operand.getUser()));
  Operand.set(opaque(B, Operand));
}

bool isOpaque(const Value &V) {
  return intrinsicOf(V) == Opaque && cast<CallInst>(V).hasFnAttr(LastingAttr);
}

bool isVeil(const Value &V) {
  return is_contained({Intrinsic::ID(Intrinsic::arithmetic_fence), Opaque}, intrinsicOf(V)) &&
         !isOpaque(V);
}

void veil(Function &F) {
  veilNarrowConversions(F);
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (Use *Operand = nonZeroOperand(I); Operand && !isa<Constant>(Operand))
      for (Use &Each : I.isIntDivRem() ? I.operands() : make_range(Operand, Operand + 1))
        if (!isa<Constant>(Each))
          addVeil(Each);
    if (!isFloatArithmetic(I))
      continue;
    // It must not come to follow a product, with which it would round only once.
    if (truncatesToHalf(&I) && isa<PHINode, SelectInst>(I.getOperand(0)))
      makeOpaque(I.getOperandUse(0));
    for (Use &Operand : I.operands())
      if (!isa<Constant>(Operand) && !Operand->getType()->isIntOrIntVectorTy(1) &&
          (isFloat(Operand) || Operand->getType()->isIntOrIntVectorTy()))
        addVeil(Operand);
  }
}

bool foldVeiled(Function &F) {
  bool Changed = false;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F)) {
    for (Instruction &I : make_early_inc_range(*Block)) {
      Changed |= unveilIntegers(I);
      if (!isFloatArithmetic(I) ||
          none_of(I.operand_values(), [](const Value *V) { return isVeil(*V); }))
        continue;
      Value *Simpler = evaluate(I);
      if (!Simpler)
        Simpler = multiplyByInverse(I);
      if (Simpler) {
        I.replaceAllUsesWith(Simpler);
        I.eraseFromParent();
        Changed = true;
      } else if (isFast(I)) {
        // Fast math allows any folding, but takes an infinity or a NaN for poison, and a zero can
        // lead to either.
        for (Use &Operand : I.operands())
          if (auto *C = dyn_cast<Constant>(unveiled(Operand));
              C && C != Operand && isOrdinary(C) &&
              (!match(C, m_CombineOr(m_AnyZeroFP(), m_Zero())) ||
               I.getOpcode() == Instruction::FMul)) {
            Operand.set(C);
            Changed = true;
          }
      }
    }
  }
  return Changed;
}

bool liftVeils(Function &F) {
  foldVeiled(F);
  SmallVector<Instruction *> Veils;
  for (Instruction &I : instructions(F)) {
    // Counting the bits of a 64-bit zero takes several instructions, whose result is as uncertain.
    // For a narrow zero, the count goes on into whatever else its register holds.
    if (const Use *Operand = nonZeroOperand(I)) {
      const unsigned Bits = I.getType()->getScalarSizeInBits();
      if (match(unveiled(*Operand), m_Zero()) ? I.isIntDivRem() || Bits != 32
                                              : !I.isIntDivRem() && Bits < 32 && isVeil(**Operand))
        F.addFnAttr(DividesByZeroAttr);
    }
    if (isVeil(I))
      Veils.push_back(&I);
  }
  for (Instruction *Veil : Veils) {
    Value *Behind = Veil->getOperand(0);
    IRBuilder<> B(Veil);
    Veil->replaceAllUsesWith(!Veil->use_empty() && showsConstant(Behind) ? opaque(B, Behind)
                                                                         : Behind);
    Veil->eraseFromParent();
  }
  return !Veils.empty();
}

bool dividesByZero(const Function &F) { return F.hasFnAttribute(DividesByZeroAttr); }

} // namespace gridfold
