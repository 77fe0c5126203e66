/// \file
/// Each fault has a function that finds the operand through which the back end would see too much.
/// The numbers are those of LLVM's issues and pull requests.
///
/// Soundness: an opaque copy is the identity, and so is a copy to a vector register. The other
/// edits only take promises away.
#include "gridfold/Transform/BackEndFaults.h"

#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/Compat/BackEnd.h"
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Compat/Passes.h"
#include "gridfold/Transform/Veil.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gridfold {
namespace {

/// What the back end will find out about a function's values.
class Knowledge {
public:
  explicit Knowledge(const Function &F) : F(const_cast<Function &>(F)), Assumptions(this->F) {}

  KnownBits bits(const Value *V, const Instruction &At) {
    return compat::knownBits(*V, Assumptions, At);
  }
  unsigned activeBits(const Value *V, const Instruction &At) {
    return bits(V, At).countMaxActiveBits();
  }
  /// With the sign.
  unsigned signedBits(const Value *V, const Instruction &At) {
    return compat::significantBits(*V, Assumptions, At);
  }
  bool isUniform(const Use &U) {
    if (!Machine) {
      Machine = compat::createMachine(compat::amdgcnTarget(), compat::tripleOf(*F.getParent()));
      compat::passBuilder(F.getContext(), Machine.get(), {}).registerFunctionAnalyses(Analyses);
    }
    return compat::isUniform(U, F, Analyses);
  }

private:
  Function &F;
  AssumptionCache Assumptions;
  std::unique_ptr<TargetMachine> Machine;
  FunctionAnalysisManager Analyses;
};

/// Operands of up to 24 bits are divided as floats, and the quotient can be one too large once the
/// dividend is past 2^22 (201186, 202753, 209711). Narrow signed quotients are cut to the width of
/// their operands, which the most negative one over -1 exceeds (203436, 204469). LLVM 19 takes an
/// unsigned operand for narrow if its high bits are all ones (119325).
Use *narrowDivision(Instruction &I, Knowledge &K) {
  if (!I.isIntDivRem())
    return nullptr;
  Value *Dividend = I.getOperand(0);
  Value *Divisor = I.getOperand(1);
  const unsigned Width = I.getType()->getScalarSizeInBits();
  if (isa<Constant>(Divisor) && (Width <= 32 || match(Divisor, m_Power2())))
    return nullptr;
  const unsigned SignedBits = std::max(K.signedBits(Dividend, I), K.signedBits(Divisor, I));
  const KnownBits Above = K.bits(Dividend, I);
  const KnownBits Below = K.bits(Divisor, I);
  const bool IsNarrow = SignedBits < Width && SignedBits <= (Width > 32 ? 33 : 25);
  bool IsWrong = false;
  if (is_contained({Instruction::SDiv, Instruction::SRem}, I.getOpcode()))
    IsWrong = (SignedBits <= 24 && K.signedBits(Dividend, I) > 23) ||
              (I.getOpcode() == Instruction::SDiv && IsNarrow && !Above.isNonNegative() &&
               Below.Zero.isZero() && K.signedBits(Dividend, I) == SignedBits);
  else
    IsWrong = (Above.countMaxActiveBits() > 22 &&
               std::max(Above.countMaxActiveBits(), Below.countMaxActiveBits()) <= 24) ||
              (compat::NarrowsUnsignedBySign && IsNarrow && Width >= 32 &&
               !(Above.isNonNegative() && Below.isNonNegative()));
  return IsWrong ? &I.getOperandUse(isa<Constant>(Divisor) ? 0 : 1) : nullptr;
}

/// A 64-bit division uses its low halves if the high ones are zero. Those are then taken for narrow
/// by their sign bits, although they are unsigned.
Use *narrowLowHalves(Instruction &I, Knowledge &K) {
  if (!I.isIntDivRem() || I.getType()->getScalarSizeInBits() <= 32 ||
      match(I.getOperand(1), m_Power2()))
    return nullptr;
  auto IsNarrow = [&](Value *V) {
    const bool ClearsHigh =
        isa<ZExtInst>(V) || match(V, m_And(m_Value(), m_SpecificInt(UINT32_MAX)));
    const Value *Low = ClearsHigh ? cast<User>(V)->getOperand(0) : V;
    return K.bits(V, I).trunc(32).countMaxSignificantBits() <= 24 ||
           (K.signedBits(Low, I) <= 24 && Low->getType()->getScalarSizeInBits() >= 32);
  };
  const bool IsWrong =
      all_of(I.operand_values(), IsNarrow) &&
      (K.signedBits(I.getOperand(0), I) > 23 || K.signedBits(I.getOperand(1), I) > 24);
  return IsWrong ? &I.getOperandUse(isa<Constant>(I.getOperand(1)) ? 0 : 1) : nullptr;
}

/// The back end takes vectors apart before it looks for these shapes.
Value *withoutLanesAndWidening(Value *V) {
  while (isa<ExtractElementInst, ZExtInst, SExtInst>(V))
    V = cast<User>(V)->getOperand(0);
  return V;
}

bool isWideMask(Value *V) {
  auto IsWide = [](const Constant *Lane) {
    const auto *Mask = dyn_cast_or_null<ConstantInt>(Lane);
    return Mask && Mask->getValue().countr_one() >= 8 && Mask->getValue().countr_one() < 16 &&
           Mask->getValue().getActiveBits() > 8;
  };
  V = withoutLanesAndWidening(V);
  if (isa<InsertElementInst, ShuffleVectorInst>(V))
    return any_of(cast<User>(V)->operand_values(), isWideMask);
  Constant *Mask = nullptr;
  if (!match(V, m_And(m_Value(), m_Constant(Mask))))
    return false;
  const auto *Vector = dyn_cast<FixedVectorType>(Mask->getType());
  return Vector ? any_of(seq(Vector->getNumElements()),
                         [&](unsigned Lane) { return IsWide(Mask->getAggregateElement(Lane)); })
                : IsWide(Mask);
}

/// The multiplication, if \p V is what the back end takes for a product of two bytes.
Instruction *byteProduct(Value *V, Knowledge &K) {
  auto *Product = dyn_cast<Instruction>(withoutLanesAndWidening(V));
  if (!Product || !match(Product, m_CombineOr(m_Mul(m_Value(), m_Value()),
                                              m_Intrinsic<Intrinsic::amdgcn_mul_u24>())))
    return nullptr;
  auto IsByte = [&](Value *Factor) {
    return !isa<Constant>(Factor) && (isWideMask(Factor) || K.activeBits(Factor, *Product) <= 8 ||
                                      K.signedBits(Factor, *Product) <= 8);
  };
  return IsByte(Product->getOperand(0)) && IsByte(Product->getOperand(1)) ? Product : nullptr;
}

/// A chain of byte products becomes a dot product, even if a factor has more than a byte (220169),
/// or a link is no addition (198412). An opaque copy would be such a link, so it goes on a factor.
Use *falseDotProduct(Instruction &I, Knowledge &K) {
  if (!match(&I, m_AddLike(m_Value(), m_Value())) || I.getType()->getScalarSizeInBits() > 32)
    return nullptr;
  for (const unsigned Side : {0, 1}) {
    Instruction *Outer = byteProduct(I.getOperand(Side), K);
    auto *Link = dyn_cast<Instruction>(I.getOperand(1 - Side));
    if (!Outer)
      continue;
    for (const unsigned Factor : {0, 1})
      if (isWideMask(Outer->getOperand(Factor)))
        return &Outer->getOperandUse(Factor);
    if (Link && !isa<PHINode, ExtractElementInst>(Link) && Link->getNumOperands() >= 2 &&
        Link->getOpcode() != Instruction::Add)
      for (Value *Operand : Link->operand_values())
        if (Instruction *Inner = byteProduct(Operand, K))
          return &Inner->getOperandUse(0);
  }
  return nullptr;
}

/// Whether \p V is computed from a value that \p Matches by moving and combining bits.
bool hasBitsOf(const Value *V, function_ref<bool(const Value *)> Matches, unsigned Depth = 4) {
  return Matches(V) || (Depth != 0 && isa<BinaryOperator, CastInst, ExtractElementInst>(V) &&
                        any_of(cast<User>(V)->operand_values(), [&](const Value *Operand) {
                          return hasBitsOf(Operand, Matches, Depth - 1);
                        }));
}

/// The mask that leaves a factor 24 bits is dropped for a 24-bit product, which a following sum
/// then turns into a 32-bit one (198729).
Use *droppedMask(Instruction &I, Knowledge &K) {
  auto IsMasked = [&](const Value *V) {
    return V->getType()->isIntegerTy(64) && K.activeBits(V, I) == 24 &&
           hasBitsOf(V, [](const Value *Part) { return match(Part, m_And(m_Value(), m_Value())); });
  };
  if (auto *Address = dyn_cast<GetElementPtrInst>(&I)) {
    auto Step = gep_type_begin(Address);
    for (Use &Index : Address->indices())
      if (const auto Own = Step++;
          IsMasked(Index) && !isPowerOf2_64(Own.getSequentialElementStride(I.getDataLayout())))
        return &Index;
  }
  if (I.getOpcode() == Instruction::Mul)
    for (Use &Factor : I.operands())
      if (IsMasked(Factor) && K.activeBits(I.getOperand(1 - Factor.getOperandNo()), I) <= 24)
        return &Factor;
  return nullptr;
}

/// Bytes that an arithmetic shift filled with the sign are selected wrongly, when they are widened
/// (198491) or packed (198708). The sign of a byte comes from such a shift once loads are merged.
Use *signFill(Instruction &I, Knowledge &) {
  auto ShiftsBytes = [](const Value *V) {
    const APInt *Amount = nullptr;
    return match(V, m_AShr(m_Value(), m_APInt(Amount))) && Amount->urem(8) == 0;
  };
  auto HasSignByte = [&](Value *V) {
    if (auto *Lane = dyn_cast<ExtractElementInst>(V))
      V = Lane->getVectorOperand();
    return ShiftsBytes(V) ||
           (isa<SExtInst>(V) && cast<SExtInst>(V)->getSrcTy()->isIntOrIntVectorTy(8));
  };
  // The back end widens the operands of a 16-bit division or conversion itself.
  const bool Widens = is_contained<unsigned>({Instruction::ZExt, Instruction::UIToFP,
                                              Instruction::UDiv, Instruction::URem},
                                             I.getOpcode()) &&
                      I.getOperand(0)->getType()->isIntOrIntVectorTy(16);
  if (Widens || match(&I, m_And(m_Value(), m_SpecificInt(UINT16_MAX))))
    for (Use &Part : I.operands())
      if (HasSignByte(Part))
        return &Part;
  if (I.getOpcode() == Instruction::Or && I.getType()->isIntOrIntVectorTy(32) &&
      !isa<Constant>(I.getOperand(1)))
    for (Use &Part : I.operands())
      if (hasBitsOf(Part, ShiftsBytes))
        return &Part;
  return nullptr;
}

/// In a block of one row, the lane's bits masked off a thread's index count as uniform, although
/// the mask itself may differ between lanes.
Use *maskedIndex(Instruction &I, Knowledge &K) {
  if (I.getOpcode() == Instruction::And)
    for (Use &Index : I.operands())
      if (const Value *Mask = I.getOperand(1 - Index.getOperandNo());
          match(Index.get(), m_Intrinsic<Intrinsic::amdgcn_workitem_id_x>()) &&
          !isa<Constant>(Mask) && K.bits(Mask, I).countMinTrailingZeros() >= 5)
        return &Index;
  return nullptr;
}

/// A 64-bit constant whose halves are the same small number is encoded as that number (139908).
Use *repeatedHalf(Instruction &I, Knowledge &) {
  if (compat::InlinesRepeatedHalves && isa<BinaryOperator, ICmpInst>(I))
    for (Use &Operand : I.operands())
      if (const auto *C = dyn_cast<ConstantInt>(Operand);
          C && C->getType()->isIntegerTy(64) && C->getValue().isSplat(32) && !C->isZero() &&
          !C->isMinusOne() && isInt<8>(static_cast<int32_t>(C->getZExtValue())))
        return &Operand;
  return nullptr;
}

/// A 16-bit -0 that is packed with a variable is taken for +0.
Use *packedNegativeZero(Instruction &I, Knowledge &) {
  const auto *Vector = dyn_cast<FixedVectorType>(I.getType());
  if (!isa<InsertElementInst, ShuffleVectorInst>(I) || !Vector ||
      !Vector->getElementType()->is16bitFPTy())
    return nullptr;
  for (Use &Operand : I.operands())
    if (const auto *C = dyn_cast<Constant>(Operand))
      for (const unsigned Lane : seq(Vector->getNumElements()))
        if (const Constant *Part = C->getType()->isVectorTy() ? C->getAggregateElement(Lane) : C;
            Part && match(Part, m_NegZeroFP()))
          return &Operand;
  return nullptr;
}

constexpr std::array Faults{narrowDivision, packedNegativeZero, narrowLowHalves, droppedMask,
                            signFill,       maskedIndex,        repeatedHalf,    falseDotProduct};

/// A uniform comparison that the vector unit makes loses its result for a choice, if a branch
/// also tests it (215745).
bool sharesComparison(const Instruction &I, Knowledge &K) {
  const auto *Test = isa<SelectInst>(I) ? dyn_cast<CmpInst>(I.getOperand(0)) : nullptr;
  return Test &&
         (isa<FCmpInst>(Test) ||
          (!Test->isEquality() && Test->getOperand(0)->getType()->isIntegerTy(64))) &&
         any_of(Test->users(),
                [](const User *U) { return cast<Instruction>(U)->isTerminator(); }) &&
         K.isUniform(I.getOperandUse(0));
}

/// The back end adds up the lanes' values first if an atomic sum has a uniform address, and
/// multiplies if its value is uniform too. Each way rounds differently (223608).
bool isAtomicSum(const Instruction &I) {
  const auto *Atomic = dyn_cast<AtomicRMWInst>(&I);
  return Atomic && is_contained({AtomicRMWInst::FAdd, AtomicRMWInst::FSub}, Atomic->getOperation());
}
constexpr std::array<StringLiteral, 2> WasDivergent{"gridfold.divergent.address",
                                                    "gridfold.divergent.value"};

void makeDivergent(Use &Operand) {
  auto *Copy = FunctionType::get(Operand->getType(), Operand->getType(), /*isVarArg=*/false);
  Operand.set(
      IRBuilder<>(cast<Instruction>(Operand.getUser()))
          .CreateCall(InlineAsm::get(Copy, "", "=v,0", /*hasSideEffects=*/false), {Operand}));
}

bool isAcquire(const Instruction &I) {
  const std::optional<SyncScope::ID> Scope = getAtomicSyncScopeID(&I);
  if (!Scope || !reachesOtherBlocks(I.getContext(), *Scope))
    return false;
  if (const auto *Fence = dyn_cast<FenceInst>(&I))
    return isAcquireOrStronger(Fence->getOrdering());
  if (const auto *Load = dyn_cast<LoadInst>(&I))
    return isAcquireOrStronger(Load->getOrdering());
  if (const auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I))
    return isAcquireOrStronger(Exchange->getMergedOrdering());
  return isa<AtomicRMWInst>(I) && isAcquireOrStronger(cast<AtomicRMWInst>(I).getOrdering());
}

} // namespace

bool meetsBackEndFault(const Function &F) {
  Knowledge K(F);
  return any_of(instructions(const_cast<Function &>(F)), [&](Instruction &I) {
    return any_of(Faults, [&](auto *Find) { return Find(I, K) != nullptr; });
  });
}

bool acquires(const Function &F) { return any_of(instructions(F), isAcquire); }

// A load with a uniform address goes through the scalar cache, unless the kernel's own code may
// have written there. An acquire does not invalidate that cache, and does not count as a write
// (219991). So each is followed by an empty statement that does.
void noteStockCode(Function &F, bool MayAcquire) {
  if (MayAcquire) {
    for (Argument &Parameter : F.args())
      for (const auto Promise : {Attribute::NoAlias, Attribute::ReadOnly})
        Parameter.removeAttr(Promise);
    for (Instruction &I : instructions(F))
      I.setMetadata("amdgpu.noclobber", nullptr);
  }
  Knowledge K(F);
  for (Instruction &I : instructions(F))
    for (unsigned Operand = 0; Operand < WasDivergent.size() && isAtomicSum(I); ++Operand)
      if (!K.isUniform(I.getOperandUse(Operand)))
        I.setMetadata(WasDivergent[Operand], MDNode::get(F.getContext(), {}));
  for (Instruction &I : instructions(F))
    if (IRBuilder<> B(I.getContext()); isAcquire(I)) {
      B.SetInsertPoint(I.getNextNode());
      B.CreateCall(InlineAsm::get(FunctionType::get(B.getVoidTy(), /*isVarArg=*/false), "",
                                  "~{memory}", /*hasSideEffects=*/true));
    }
}

bool avoidBackEndFaults(Function &F) {
  Knowledge K(F);
  SmallVector<Use *> Divergent;
  SmallVector<Instruction *> Choices;
  for (Instruction &I : instructions(F)) {
    if (sharesComparison(I, K))
      Choices.push_back(&I);
    for (unsigned Operand = 0; Operand < WasDivergent.size() && isAtomicSum(I); ++Operand)
      if (K.isUniform(I.getOperandUse(Operand)) && I.getMetadata(WasDivergent[Operand]))
        Divergent.push_back(&I.getOperandUse(Operand));
      else if (!K.isUniform(I.getOperandUse(Operand)))
        break;
  }
  for (Use *Operand : Divergent)
    makeDivergent(*Operand);
  for (Instruction *Choice : Choices) {
    Instruction *Own = IRBuilder<>(Choice).Insert(cast<CmpInst>(Choice->getOperand(0))->clone());
    makeOpaque(Own->getOperandUse(0));
    Choice->setOperand(0, Own);
  }
  bool Changed = !Divergent.empty() || !Choices.empty();
  for (Instruction &I : instructions(F))
    for (auto *Find : Faults)
      // An operation has at most two operands that can be at fault.
      for (int Round = 0; Round < 2; ++Round)
        if (Use *Operand = Find(I, K)) {
          makeOpaque(*Operand);
          Changed = true;
        }
  return Changed;
}

} // namespace gridfold
