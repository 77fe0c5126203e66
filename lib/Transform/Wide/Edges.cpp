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

  std::vector<Extent> Extents;

private:
  bool add(Value *Size, uint64_t Unit) {
    const HostValue *Own = Values.onHost(Size);
    const auto *C = dyn_cast<ConstantInt>(Size);
    if (C || Own)
      add({C ? hostConstant(C->getLimitedValue()) : *Own, Unit});
    return C || Own;
  }
  void add(const Extent &Own) {
    if (!is_contained(Extents, Own))
      Extents.push_back(Own);
  }

  bool visitComparison(Instruction &Compare) {
    SmallSetVector<Instruction *, 16> Parts;
    Parts.insert(&Compare);
    std::array<Dim3<bool>, 2> Reads{};
    for (size_t Next = 0; Next < Parts.size(); ++Next) {
      Instruction &I = *Parts[Next];
      if (const std::optional<IdRead> Id = LaunchValues::idOf(&I))
        Reads[Id->Level][Id->Dim] = true;
      // An index that starts again has an edge each time.
      const bool Repeats = isa<BinaryOperator>(I) && Values.of(I.getOperand(0)).moves() &&
                           (I.isIntDivRem() || match(&I, m_And(m_Value(), m_Value())));
      if (Repeats && !add(I.getOperand(1), Wide.Factor * Widening::WaveSize))
        return false;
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
};

} // namespace

std::optional<Conditions> rareEdges(const Paths &Ways, const Widening &Wide,
                                    const Dim3<uint32_t> &Block) {
  EdgeFinder Finder(Ways.Values, Wide, Block);
  for (Instruction *Condition : make_first_range(Ways.Tests))
    if (!Finder.visitCondition(*Condition))
      return std::nullopt;
  // Each extent has an edge at both ends, and those of the three dimensions add up.
  const uint64_t Units =
      4 *
      std::clamp<uint64_t>(
          count_if(Finder.Extents, [](const Extent &E) { return E.Size.Is == HostValue::Grid; }), 1,
          NumDims);
  Conditions Wanted;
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
