/// \file
/// The values that an integer can take, from LLVM's analyses.
#pragma once

#include "llvm/ADT/SmallVector.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/Use.h"

#include <memory>

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace gridfold {

/// Builds what it needs on demand, one function at a time. It must not outlive a change to the IR.
class ValueRanges {
public:
  ValueRanges();
  ValueRanges(const ValueRanges &) = delete;
  ValueRanges &operator=(const ValueRanges &) = delete;
  ~ValueRanges();

  /// For an integer operand of an instruction, given the branches and loops around it.
  llvm::ConstantRange rangeAt(const llvm::Use &U);

  /// The same for any value that is available at \p At.
  llvm::ConstantRange rangeAt(llvm::Value &V, llvm::Instruction &At);

  /// Every signed value that the operand can have, or nothing if there may be more than \p Limit.
  std::optional<llvm::SmallVector<int64_t>> enumerate(const llvm::Use &U, unsigned Limit);

private:
  struct Analyses;
  Analyses &analysesOf(llvm::Function &F);
  std::unique_ptr<Analyses> Current;
};

} // namespace gridfold
