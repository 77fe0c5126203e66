/// \file
/// Integers that depend only on a launch's arguments and sizes. Every wave would compute them, so
/// the host does it once, and passes them to a variant after the kernel's own arguments.
#pragma once

#include "gridfold/Support/JsonFields.h"

#include "llvm/IR/IRBuilder.h"

namespace gridfold {

/// The host takes a variant only if each divisor in its values lies between 1 and this.
inline constexpr uint64_t MaxHostDivisor = INT32_MAX;

struct HostValue {
  enum Kind : uint8_t {
    Constant,
    /// The bytes at Offset in the argument of this Number.
    Argument,
    /// The size in the dimension of this Number.
    Block,
    Grid,
    /// Number is LLVM's opcode, or the predicate that picks the first operand.
    Binary,
    Cast,
    MinMax,
    /// Its operand, which as an unsigned number must not be above Number.
    AtMost,
    // Of a divisor d, with W for its width.
    /// l, the least with d <= 2^l.
    Log2,
    /// floor(2^(W + l) / d) + 1, modulo 2^W.
    Multiplier,
    /// floor(2^(W + max(l, 1) - 1) / d) + 1, modulo 2^W.
    SignedMultiplier,
  };
  Kind Is = Constant;
  uint64_t Bits = 0;
  uint64_t Number = 0;
  uint64_t Offset = 0;
  std::vector<HostValue> Operands = {};

  bool operator==(const HostValue &) const = default;
};

/// What the host passes to one variant. A kernel may take only the first few, or none: the runtime
/// reads as many arguments as the kernel's metadata lists.
struct HostValues {
  /// The number of the kernel's own parameters.
  uint64_t After = 0;
  std::vector<HostValue> List = {};
  /// These are not passed. A launch takes the variant only if the host can compute them too.
  std::vector<HostValue> Conditions = {};

  bool startsWith(const HostValues &Other) const;
};

/// Emits the code for host values. It has no undefined behaviour once each Require has held.
struct HostValueBuilder {
  llvm::IRBuilderBase &B;
  /// Gives an Argument, a Block or a Grid.
  llvm::function_ref<llvm::Value *(const HostValue &)> Leaf;
  llvm::function_ref<void(llvm::Value *)> Require;

  /// Each is emitted once.
  std::vector<std::pair<const HostValue *, llvm::Value *>> Built = {};

  /// \p V must outlive the builder.
  llvm::Value *build(const HostValue &V);

private:
  llvm::Value *emit(const HostValue &V);
};

GRIDFOLD_DECLARE_JSON(HostValue)
GRIDFOLD_DECLARE_JSON(HostValues)

} // namespace gridfold
