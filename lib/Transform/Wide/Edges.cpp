/// \file
/// The slow path costs a little more than the original, so it must not be what most waves take. A
/// test fails in the waves at an edge of the grid or of a row. This finds conditions under which
/// those are no more than about half. Nothing rests on them but the cost.
#include "Paths.h"

#include "../Magnitudes.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gridfold {
namespace {

/// Something that must hold several of Unit.
struct Extent {
  HostValue Size;
  uint64_t Unit;
  bool operator==(const Extent &) const = default;
};

class EdgeFinder {
public:
  EdgeFinder(const Strides &Values, const Widening &Wide, const Dim3<uint32_t> &Block)
      : Values(Values), Wide(Wide), Block(Block) {}

  bool visitCondition(Instruction &I) {
    if (isa<ICmpInst>(I))
      return visitComparison(I);
    return all_of(I.operand_values(), [&](Value *V) {
      return !isa<Instruction>(V) || !V->getType()->isIntegerTy(1) ||
             visitCondition(*cast<Instruction>(V));
    });
  }

  /// For a \p Clamp whose test passes only with the value \p Must. It fails in all the waves past
  /// its bound, so three quarters of a row must lie on the other side.
  bool visitClamp(Instruction &Clamp, bool Must) {
    const auto *Compare = dyn_cast<ICmpInst>(&Clamp);
    if (!Compare || Compare->isEquality())
      return !Compare || Compare->isTrueWhenEqual() != Must;
    const unsigned Side = Values.of(Clamp.getOperand(0)).isShared() ? 0 : 1;
    const std::optional<HostValue> Bound = sizeOf(Clamp.getOperand(Side));
    const auto Holds = Must ? Compare->getPredicate() : Compare->getInversePredicate();
    const bool IsBelow =
        (ICmpInst::isLT(Holds) || ICmpInst::isLE(Holds)) ==
        (Values.of(Clamp.getOperand(0)).Stride > Values.of(Clamp.getOperand(1)).Stride);
    if (!Bound || Bound->Bits < 32)
      return false;
    const HostValue Quarter = hostBinary(Instruction::LShr, Row, hostConstant(2));
    const HostValue Past = hostBinary(Instruction::Sub, IsBelow ? Row : lengthened(*Bound),
                                      IsBelow ? lengthened(*Bound) : hostConstant(0));
    Clamps.push_back(hostAtMost(hostBinary(Instruction::Sub, Quarter, Past), INT64_MAX));
    return true;
  }

  std::vector<Extent> Extents;
  Conditions Clamps;

private:
  static HostValue lengthened(const HostValue &V) {
    return V.Bits == 64 ? V : HostValue{HostValue::Cast, 64, Instruction::SExt, 0, {V}};
  }
  std::optional<HostValue> sizeOf(Value *V) const {
    if (const auto *C = dyn_cast<ConstantInt>(V))
      return hostConstant(C->getValue().sextOrTrunc(64).getZExtValue());
    return Values.onHost(V) ? std::optional(*Values.onHost(V)) : std::nullopt;
  }
  bool add(Value *V, uint64_t Unit) {
    const std::optional<HostValue> Size = sizeOf(V);
    if (Size)
      add({*Size, Unit});
    return Size.has_value();
  }
  void add(const Extent &Own) {
    if (!is_contained(Extents, Own))
      Extents.push_back(Own);
  }

  bool visitComparison(Instruction &Compare) {
    SmallSetVector<Instruction *, 16> Parts;
    Parts.insert(&Compare);
    std::array<Dim3<bool>, 2> Reads{};
    Row = hostBinary(Instruction::Mul, lengthened({HostValue::Grid, 32}), hostConstant(Block[0]));
    for (size_t Next = 0; Next < Parts.size(); ++Next) {
      Instruction &I = *Parts[Next];
      if (const std::optional<IdRead> Id = LaunchValues::idOf(&I))
        Reads[Id->Level][Id->Dim] = true;
      // An index that starts again has an edge each time.
      const bool Repeats = isa<BinaryOperator>(I) && Values.of(I.getOperand(0)).moves() &&
                           (I.isIntDivRem() || match(&I, m_And(m_Value(), m_Value())));
      if (Repeats && !add(I.getOperand(1), Wide.Factor * Widening::WaveSize))
        return false;
      if (const std::optional<HostValue> Period = Repeats ? sizeOf(I.getOperand(1)) : std::nullopt)
        Row = lengthened(*Period);
      for (Value *Operand : I.operand_values())
        if (isa<Instruction>(Operand) && !Operand->getType()->isIntegerTy(1))
          Parts.insert(cast<Instruction>(Operand));
    }
    return all_of(seq(NumDims), [&](unsigned D) {
      if (Reads[IdRead::WorkItem][D] && Reads[IdRead::WorkGroup][D])
        add({{HostValue::Grid, 32, D}, 1});
      return !Reads[IdRead::WorkItem][D] || Reads[IdRead::WorkGroup][D] ||
             any_of(Compare.operand_values(), [&](Value *Bound) { return add(Bound, Block[D]); });
    });
  }

  const Strides &Values;
  const Widening &Wide;
  Dim3<uint32_t> Block;
  /// The length of a row, for the last comparison visited.
  HostValue Row;
};

} // namespace

std::optional<Conditions> rareEdges(const Paths &Ways, const Widening &Wide) {
  EdgeFinder Finder(Ways.Values, Wide, Ways.Shape);
  for (const auto &[Condition, Test] : Ways.Tests)
    if (!Finder.visitCondition(*Condition) ||
        (Test.Must && !Test.IsGate && !Finder.visitClamp(*Condition, *Test.Must)))
      return std::nullopt;
  // Each extent has an edge at both ends, and those of the three dimensions add up.
  const uint64_t Units =
      4 *
      std::clamp<uint64_t>(
          count_if(Finder.Extents, [](const Extent &E) { return E.Size.Is == HostValue::Grid; }), 1,
          NumDims);
  Conditions Wanted = Finder.Clamps;
  for (const auto &[Size, Unit] : Finder.Extents) {
    const uint64_t Least = Units * Unit;
    if (Size.Is == HostValue::Constant ? Size.Number < Least : Size.Bits < 32)
      return std::nullopt;
    const HostValue Above{HostValue::Binary,
                          Size.Bits,
                          Instruction::Sub,
                          0,
                          {Size, {HostValue::Constant, Size.Bits, Least}}};
    if (Size.Is != HostValue::Constant)
      Wanted.push_back({HostValue::AtMost, Size.Bits, maxUIntN(Size.Bits) - Least, 0, {Above}});
  }
  return Wanted;
}

} // namespace gridfold
