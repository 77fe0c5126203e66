/// \file
/// Soundness, by induction over the operands: each rule bounds the mathematical result by its
/// operands' bounds, and the host checks that every such bound is below 2^31. So nothing wraps in
/// 32 bits or more, and the kernel computes the mathematical result. The host's own sums and
/// products, of two numbers below 2^31, cannot wrap in 64 bits. A frozen poison may be any value,
/// so also the one that the instructions below it compute, and that is within the bound.
///
/// A bound that is far too large would send launches to the original for no reason. So there is no
/// rule for a difference of two indices, or for anything else in which large terms may cancel.
#include "Magnitudes.h"

#include "gridfold/Compat/LLVM.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gridfold {

HostValue hostConstant(uint64_t Number) { return {HostValue::Constant, 64, Number}; }

HostValue hostBinary(unsigned Opcode, HostValue Left, HostValue Right) {
  return {HostValue::Binary, 64, Opcode, 0, {std::move(Left), std::move(Right)}};
}

HostValue hostAtMost(HostValue V, uint64_t Limit) {
  return {HostValue::AtMost, 64, Limit, 0, {std::move(V)}};
}

namespace {

using Result = std::optional<Magnitude>;

constexpr unsigned MaxSteps = 96;
/// A range that is known without the host is used up to here.
constexpr uint64_t SmallRange = 1 << 16;

Magnitude checked(HostValue Most, bool IsNonNegative) {
  return {hostAtMost(std::move(Most), INT32_MAX), IsNonNegative};
}

HostValue widened(HostValue V, unsigned Extension) {
  return V.Bits == 64 ? V : HostValue{HostValue::Cast, 64, Extension, 0, {std::move(V)}};
}

HostValue choose(CmpInst::Predicate First, const HostValue &A, const HostValue &B) {
  return {HostValue::MinMax, 64, First, 0, {A, B}};
}

Result either(const Result &A, const Result &B) {
  if (!A || !B)
    return std::nullopt;
  return {{choose(CmpInst::ICMP_UGT, A->Most, B->Most), A->IsNonNegative && B->IsNonNegative}};
}

Result combined(unsigned Opcode, const Result &A, const Result &B) {
  if (!A || !B)
    return std::nullopt;
  return checked(hostBinary(Opcode, A->Most, B->Most), A->IsNonNegative && B->IsNonNegative);
}

Result nonNegative(Result A) { return A && A->IsNonNegative ? A : std::nullopt; }

class Bounder {
public:
  Bounder(Narrower &N, const UniformValues &Uniform) : N(N), Uniform(Uniform) {}

  Result of(Value *V, Instruction &At) {
    if (StepsLeft == 0 || !Open.insert(V).second)
      return std::nullopt;
    --StepsLeft;
    const ConstantRange Range = N.rangeAt(V, At);
    const uint64_t Known = Range.abs().getUnsignedMax().getLimitedValue();
    Result Found = Range.getBitWidth() >= 32 ? byRule(V, At) : std::nullopt;
    if (const auto It = Uniform.find(V); !Found && It != Uniform.end()) {
      const HostValue Exact = widened(It->second, Instruction::SExt);
      const HostValue Negated = hostBinary(Instruction::Sub, hostConstant(0), Exact);
      Found = checked(Range.isAllNonNegative() ? Exact : choose(CmpInst::ICMP_SGT, Exact, Negated),
                      false);
    }
    if (!Found && Known <= (isa<Constant>(V) ? INT32_MAX : SmallRange))
      Found = {hostConstant(Known)};
    Open.erase(V);
    if (!Found || Range.isEmptySet())
      return std::nullopt;
    Found->IsNonNegative |= Range.isAllNonNegative();
    return Found;
  }

private:
  Result byRule(Value *V, Instruction &At) {
    if (const std::optional<IdRead> Id = LaunchValues::idOf(V)) {
      const HostValue Size{Id->Level == IdRead::WorkItem ? HostValue::Block : HostValue::Grid, 64,
                           Id->Dim};
      return checked(hostBinary(Instruction::Sub, Size, hostConstant(1)), true);
    }
    auto *I = dyn_cast<Instruction>(V);
    if (!I)
      return std::nullopt;
    auto Operand = [&](unsigned Index) { return of(I->getOperand(Index), At); };
    if (auto *Choice = dyn_cast<MinMaxIntrinsic>(I))
      return ofChoice(Choice->getPredicate(), Operand(0), Operand(1));
    const APInt *C = nullptr;
    switch (I->getOpcode()) {
    case Instruction::SExt:
    case Instruction::Trunc:
    case Instruction::Freeze:
      return Operand(0);
    case Instruction::ZExt:
      return nonNegative(Operand(0));
    case Instruction::Select:
      return either(Operand(1), Operand(2));
    case Instruction::PHI:
      return ofPhi(*cast<PHINode>(I));
    case Instruction::Add:
      return combined(Instruction::Add, Operand(0), Operand(1));
    case Instruction::Or:
    case Instruction::Xor:
      if (match(I, m_DisjointOr(m_Value(), m_Value())))
        return combined(Instruction::Add, Operand(0), Operand(1));
      return nonNegative(combined(Instruction::Add, Operand(0), Operand(1)));
    case Instruction::And:
      // The host has the value itself, where the rule might give only the mask.
      if (Uniform.contains(I) && N.rangeAt(I, At).isAllNonNegative())
        return std::nullopt;
      return ofChoice(CmpInst::ICMP_ULT, Operand(0), Operand(1));
    case Instruction::Sub:
      return ofDifference(*I, At);
    case Instruction::Mul:
      if (match(I->getOperand(1), m_Negative()))
        return ofDifference(*I, At);
      return combined(Instruction::Mul, Operand(0), Operand(1));
    case Instruction::Shl:
      if (!match(I->getOperand(1), m_APInt(C)) || C->uge(31))
        return std::nullopt;
      return combined(Instruction::Mul, Operand(0),
                      {{hostConstant(uint64_t{1} << C->getZExtValue()), true}});
    case Instruction::LShr:
    case Instruction::AShr:
    case Instruction::UDiv:
    case Instruction::SDiv:
      return ofQuotient(*I, At);
    case Instruction::URem:
    case Instruction::SRem:
      return ofRemainder(*I, At);
    default:
      return std::nullopt;
    }
  }

  /// An unsigned minimum, like an `and`, is at most each operand that is not negative.
  static Result ofChoice(CmpInst::Predicate First, const Result &A, const Result &B) {
    if (ICmpInst::isLT(First) && nonNegative(A) && nonNegative(B))
      return {{choose(CmpInst::ICMP_ULT, A->Most, B->Most), true}};
    if (First == CmpInst::ICMP_ULT)
      return nonNegative(A) ? A : nonNegative(B);
    return either(A, B);
  }

  Result ofDifference(Instruction &I, Instruction &At) {
    // LLVM writes a remainder as n - n / d * d where it also needs the quotient.
    Instruction *Quotient = nullptr;
    Value *Divisor = nullptr;
    if (match(&I, m_Sub(m_Value(), m_Mul(m_Instruction(Quotient), m_Value(Divisor)))) &&
        match(Quotient, m_IDiv(m_Specific(I.getOperand(0)), m_Specific(Divisor))))
      return ofRemainder(*Quotient, At);
    auto IsIndex = [&](Value *V) { return !isa<Constant>(V) && !Uniform.contains(V); };
    if (I.getOpcode() != Instruction::Sub || all_of(I.operands(), IsIndex))
      return std::nullopt;
    Result Sum = combined(Instruction::Add, of(I.getOperand(0), At), of(I.getOperand(1), At));
    return Sum ? Result({Sum->Most, false}) : std::nullopt;
  }

  /// \p I has the dividend and the divisor.
  Result ofRemainder(Instruction &I, Instruction &At) {
    const Result Divisor = of(I.getOperand(1), At);
    if (!is_contained({Instruction::SDiv, Instruction::SRem}, I.getOpcode()))
      return nonNegative(Divisor);
    return Divisor ? Result({Divisor->Most, nonNegative(of(I.getOperand(0), At)).has_value()})
                   : std::nullopt;
  }

  /// The host computes the bound only if the divisor is positive, or the shift is below 64.
  Result ofQuotient(Instruction &I, Instruction &At) {
    const bool IsDivision = I.isIntDivRem();
    Result Dividend = of(I.getOperand(0), At);
    if (I.getOpcode() != Instruction::SDiv)
      Dividend = nonNegative(Dividend);
    const auto *C = dyn_cast<ConstantInt>(I.getOperand(1));
    const auto Divisor = Uniform.find(I.getOperand(1));
    if (!Dividend || (C ? C->getValue().ugt(MaxHostDivisor) : Divisor == Uniform.end()))
      return std::nullopt;
    return {{hostBinary(IsDivision ? Instruction::UDiv : Instruction::LShr, Dividend->Most,
                        C ? hostConstant(C->getZExtValue())
                          : widened(Divisor->second, Instruction::ZExt)),
             Dividend->IsNonNegative}};
  }

  /// A loop's index starts within the bound and is not negative. While that is so, adding the step
  /// does not wrap, and the loop goes round only with a sum that is at most the limit.
  Result ofPhi(PHINode &Phi) {
    auto Incoming = [&](unsigned Index) {
      return of(Phi.getIncomingValue(Index), *Phi.getIncomingBlock(Index)->getTerminator());
    };
    BinaryOperator *Sum = nullptr;
    Value *Start = nullptr;
    Value *Step = nullptr;
    if (!matchSimpleRecurrence(&Phi, Sum, Start, Step))
      return Phi.getNumIncomingValues() == 2 ? either(Incoming(0), Incoming(1)) : std::nullopt;
    const unsigned Back = Phi.getIncomingValue(0) == Sum ? 0 : 1;
    Instruction &Latch = *Phi.getIncomingBlock(Back)->getTerminator();
    const auto *Test = dyn_cast_or_null<ICmpInst>(compat::branchCondition(Latch));
    if (Sum->getOpcode() != Instruction::Add || !Test || Test->getOperand(0) != Sum ||
        Latch.getSuccessor(0) == Latch.getSuccessor(1))
      return std::nullopt;
    const CmpInst::Predicate Repeats = Latch.getSuccessor(0) == Phi.getParent()
                                           ? Test->getPredicate()
                                           : Test->getInversePredicate();
    Result Limit = of(Test->getOperand(1), Latch);
    if (!(ICmpInst::isLT(Repeats) || ICmpInst::isLE(Repeats)) || !Limit ||
        (ICmpInst::isUnsigned(Repeats) && !Limit->IsNonNegative))
      return std::nullopt;
    Limit->IsNonNegative = true;
    return nonNegative(
        combined(Instruction::Add, either(Incoming(1 - Back), Limit), of(Step, *Sum)));
  }

  Narrower &N;
  const UniformValues &Uniform;
  /// The values whose bounds are being worked out. One that depends on itself has none.
  SmallPtrSet<const Value *, 16> Open;
  unsigned StepsLeft = MaxSteps;
};

} // namespace

std::optional<Magnitude> magnitudeOf(Narrower &N, Value *V, Instruction &At) {
  return Bounder(N, compat::deref(N.Host).Uniform).of(V, At);
}

} // namespace gridfold
