/// \file
/// Division of the grid size by the group size becomes a load of what the runtime has already
/// worked out.
///
/// Soundness: from code object version 5 the runtime derives the packet and the hidden arguments
/// from one grid size G >= 1 and one nominal group size S, with the block count C = G / S and the
/// remainder R = G mod S, whether or not the launch is uniform. So in each dimension:
///
///     G / S = C          (G + S - 1) / S = C + (R != 0), if the sum does not wrap
///     G mod S = R        (G - 1) / S     = C + (R != 0) - 1
///     G - C * S = R      G compares with C * S as R does with 0
///
/// Rewrites go from the packet to the hidden arguments only, because a launch with clusters keeps
/// C but reuses the packet's bytes for G.

#include "Folder.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gridfold {
namespace {

constexpr StringLiteral Rule = "GridDivision";
constexpr unsigned MaxSumDepth = 4;

/// Grids * G + Sizes * S + Constant.
struct Sum {
  int64_t Grids = 0;
  int64_t Sizes = 0;
  int64_t Constant = 0;
  /// The value is the sum itself, not just the sum modulo its type's range.
  bool IsExact = true;
};

class SumMatcher {
public:
  SumMatcher(const LaunchValues &Values, unsigned Dim) : Values(Values), Dim(Dim) {}

  /// With S written as a constant wherever it is one.
  std::optional<Sum> sumOf(const Value *V, unsigned Depth = 0) const {
    if (Values.is(V, Quantity::GridSize, Dim))
      return Sum{.Grids = 1};
    if (Values.is(V, Quantity::GroupSize, Dim))
      return groupSize();
    if (const APInt *C = nullptr; match(V, m_APInt(C)) && C->isSignedIntN(32))
      return Sum{.Constant = C->getSExtValue(), .IsExact = !C->isNegative()};
    const auto *I = dyn_cast<Instruction>(V);
    if (!I || Depth == MaxSumDepth)
      return std::nullopt;
    if (isa<ZExtInst>(I)) {
      std::optional<Sum> Inner = sumOf(I->getOperand(0), Depth + 1);
      return Inner && Inner->IsExact ? Inner : std::nullopt;
    }
    const bool IsSub = I->getOpcode() == Instruction::Sub;
    if (!IsSub && I->getOpcode() != Instruction::Add)
      return std::nullopt;
    const std::optional<Sum> A = sumOf(I->getOperand(0), Depth + 1);
    const std::optional<Sum> B = sumOf(I->getOperand(1), Depth + 1);
    if (!A || !B)
      return std::nullopt;
    const int Sign = IsSub ? -1 : 1;
    Sum Result{A->Grids + Sign * B->Grids, A->Sizes + Sign * B->Sizes,
               A->Constant + Sign * B->Constant};
    // Taking a constant from an exact sum can only wrap below zero.
    const bool OnlyShrinks = A->IsExact && B->Grids == 0 && B->Sizes == 0 &&
                             Sign * B->Constant <= 0 && staysAtLeastZero(Result);
    Result.IsExact = OnlyShrinks || (I->hasNoUnsignedWrap() && A->IsExact && B->IsExact) ||
                     fits(Result, I->getType()->getIntegerBitWidth());
    return Result;
  }

  Sum groupSize() const { return Size.isExact() ? Sum{.Constant = Size.Min} : Sum{.Sizes = 1}; }

  /// True if every value of \p S is a \p Bits-bit unsigned number.
  bool fits(const Sum &S, unsigned Bits) const {
    // A uniform grid is a multiple of the size, so it stops short of 2^32 - 1.
    const uint32_t Step = Values.bounds().Uniform && Size.isExact() ? Size.Min : 1;
    const int64_t MaxGrid = alignDown(Values.rangeOf(Quantity::GridSize, Dim).Max, Step);
    return staysAtLeastZero(S) &&
           isUIntN(Bits, S.Grids * MaxGrid + S.Sizes * Size.Max + S.Constant);
  }

private:
  bool staysAtLeastZero(const Sum &S) const {
    return S.Grids >= 0 && S.Sizes >= 0 && S.Grids + S.Sizes * Size.Min + S.Constant >= 0;
  }

  const LaunchValues &Values;
  unsigned Dim;
  Interval Size = Values.bounds().Shape[Dim];
};

enum class Form : uint8_t { Count, Remainder, Groups, LastGroup, CompareRemainder };

/// For CompareRemainder, the test of R against 0.
struct Match {
  Form What;
  CmpInst::Predicate Test = CmpInst::BAD_ICMP_PREDICATE;
};

std::optional<Match> matchDivision(const Instruction &I, unsigned Dim, Folder &Fold) {
  if (!Fold.values().isGroupSize(I.getOperand(1), Dim))
    return std::nullopt;
  const SumMatcher Sums(Fold.values(), Dim);
  const std::optional<Sum> Dividend = Sums.sumOf(I.getOperand(0));
  if (!Dividend || Dividend->Grids != 1)
    return std::nullopt;
  const bool IsSigned = I.getOpcode() == Instruction::SDiv || I.getOpcode() == Instruction::SRem;
  if (!Dividend->IsExact ||
      (IsSigned && !Sums.fits(*Dividend, I.getType()->getIntegerBitWidth() - 1))) {
    Fold.decline(I, Rule, Dividend->IsExact ? "the dividend may be negative" : "the sum may wrap");
    return std::nullopt;
  }

  const bool IsRemainder = I.getOpcode() == Instruction::URem || I.getOpcode() == Instruction::SRem;
  if (Dividend->Sizes == 0 && Dividend->Constant == 0)
    return Match{IsRemainder ? Form::Remainder : Form::Count};
  if (IsRemainder)
    return std::nullopt;
  if (Dividend->Sizes == 0 && Dividend->Constant == -1)
    return Match{Form::LastGroup};
  const Sum Size = Sums.groupSize();
  if (Dividend->Sizes == Size.Sizes && Dividend->Constant == Size.Constant - 1)
    return Match{Form::Groups};
  return std::nullopt;
}

std::optional<Match> matchForm(const Instruction &I, unsigned Dim, Folder &Fold) {
  if (I.isIntDivRem())
    return matchDivision(I, Dim, Fold);
  const LaunchValues &Values = Fold.values();
  auto GridAndFullGroups = [&](unsigned Grid) {
    return Values.is(I.getOperand(Grid), Quantity::GridSize, Dim) &&
           Values.isTimesGroupSize(I.getOperand(1 - Grid), Dim, [&](const Value *V) {
             return Values.is(V, Quantity::BlockCount, Dim);
           });
  };
  if (I.getOpcode() == Instruction::Sub && GridAndFullGroups(0))
    return Match{Form::Remainder};
  if (const auto *Compare = dyn_cast<ICmpInst>(&I); Compare && !Compare->isSigned()) {
    if (GridAndFullGroups(0))
      return Match{Form::CompareRemainder, Compare->getPredicate()};
    if (GridAndFullGroups(1))
      return Match{Form::CompareRemainder, Compare->getSwappedPredicate()};
  }
  return std::nullopt;
}

Value *emit(Instruction &I, Match Found, unsigned Dim, Folder &Fold) {
  IRBuilder<> B(&I);
  Type *T = I.getType();
  auto TestRemainder = [&](CmpInst::Predicate Test) {
    return B.CreateICmp(Test, Fold.hiddenField(B, B.getInt16Ty(), Quantity::Remainder, Dim),
                        B.getInt16(0));
  };
  if (Found.What == Form::CompareRemainder)
    return TestRemainder(Found.Test);
  if (Found.What == Form::Remainder)
    return Fold.hiddenField(B, T, Quantity::Remainder, Dim);

  Value *Result = Fold.hiddenField(B, T, Quantity::BlockCount, Dim);
  if (Found.What == Form::Count)
    return Result;
  Value *Partial = B.CreateZExt(TestRemainder(CmpInst::ICMP_NE), T);
  if (!match(Partial, m_Zero()))
    Result = B.CreateNUWAdd(Result, Partial);
  return Found.What == Form::Groups ? Result : B.CreateAdd(Result, Constant::getAllOnesValue(T));
}

} // namespace

void foldGridArithmetic(Folder &Fold) {
  for (Instruction &I : instructions(Fold.function())) {
    if (!isa<BinaryOperator, ICmpInst>(I) || !I.getOperand(0)->getType()->isIntegerTy() ||
        I.use_empty())
      continue;
    for (unsigned Dim = 0; Dim < NumDims; ++Dim) {
      const std::optional<Match> Found = matchForm(I, Dim, Fold);
      if (!Found)
        continue;
      if (const StringRef Why = Fold.whyNoHiddenReads(); !Why.empty())
        Fold.decline(I, Rule, Why);
      else
        Fold.replace(I, emit(I, *Found, Dim, Fold), Rule);
      break;
    }
  }
}

} // namespace gridfold
