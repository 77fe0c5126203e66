/// \file
/// How each value differs between the neighbours in one thread, and what divides the first one's.
#pragma once

#include "../Narrower.h"
#include "gridfold/Launch/Widening.h"

namespace gridfold {

/// With four neighbours, in the first two threads of a wave:
///
///     n          9 9 9 9 | 9 9 9 9    uniform, stride 0
///     i / 4      0 0 0 0 | 1 1 1 1    stride 0
///     2 * i + 1  1 3 5 7 | 9 ...      stride 2
///     i % 3      0 1 2 0 | 1 2 0 1    no stride
struct Spread {
  /// Neighbour j has the first one's value plus j times this, in arithmetic that wraps.
  std::optional<int64_t> Stride = {};
  /// It is the same in all the lanes of a wave too.
  bool IsUniform = false;

  bool isShared() const { return Stride == 0; }
  bool moves() const { return Stride.value_or(0) != 0; }
  Spread join(const Spread &Other) const {
    return {Stride == Other.Stride ? Stride : std::nullopt, IsUniform && Other.IsUniform};
  }
  bool operator==(const Spread &) const = default;
};

using Conditions = std::vector<HostValue>;

class Strides {
public:
  Strides(Narrower &N, const Widening &Wide) : N(N), Wide(Wide) {}

  Spread of(const llvm::Value *V) const {
    return llvm::isa<llvm::Instruction>(V) ? Known.lookup(V) : Spread{0, true};
  }
  /// From those of its operands, if all neighbours run it together. \p I is no phi.
  Spread compute(llvm::Instruction &I);

  /// Whether \p V steps evenly from one neighbour to the next, if only by a number that is not
  /// known.
  bool isLinear(llvm::Value *V, unsigned Depth = 0) const;
  /// Whether all neighbours agree on \p Condition. It may add to Needs, and to what is Known.
  bool makeShared(llvm::Value *Condition, unsigned Depth = 0);
  /// Whether the stride of \p V also holds for its bits as signed, or as unsigned, numbers.
  bool neverWraps(llvm::Value *V, bool IsSigned, llvm::Instruction &At);
  /// What would start each thread's accesses at \p Address on a multiple of \p Bytes. Nothing rests
  /// on it but speed, so constant offsets, and parts that the host cannot see, are left out.
  Conditions alignmentOf(llvm::Value *Address, uint64_t Bytes);
  /// For a constant, or else by adding to Needs.
  bool isWithin(llvm::Value *V, int64_t Least, int64_t Most);
  /// Null unless the host could compute \p V.
  const HostValue *onHost(llvm::Value *V) const;

  llvm::DenseMap<const llvm::Value *, Spread> Known;
  /// The answers so far hold only for the launches that meet these.
  Conditions Needs;

private:
  std::optional<int64_t> strideOf(llvm::Instruction &I);
  std::optional<int64_t> strideOfBits(llvm::Instruction &I, llvm::Value *Shared);
  bool hasExactSteps(llvm::Value *V, bool IsSigned, llvm::Instruction &At, unsigned Depth = 0);
  /// Whether the first neighbour's \p V is a multiple of \p Of, a power of two. It may add to
  /// Needs.
  bool isMultiple(llvm::Value *V, uint64_t Of);
  bool proveMultiple(llvm::Value *V, uint64_t Of, Conditions &Into);
  bool askMultiple(llvm::Value *V, uint64_t Of, Conditions &Into) const;
  void alignTerms(llvm::Value *V, uint64_t Of, Conditions &Into);

  Narrower &N;
  Widening Wide;
  /// The state of one question: the phis that it has met, and how much further it may look.
  llvm::SmallDenseMap<const llvm::Value *, uint64_t> Open;
  unsigned StepsLeft = 0;
};

} // namespace gridfold
