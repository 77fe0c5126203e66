/// \file
/// HIP lets the back end fuse a product with a sum, which then rounds once and not twice. Whether
/// it does depends on the code around them, so a copy of a kernel must not be left that freedom.
/// gridfold watches what the back end does with the original, and writes that into the copy.
#pragma once

#include "llvm/IR/Module.h"

namespace llvm {
class MachineFunction;
class TargetMachine;
} // namespace llvm

namespace gridfold {

/// For each sum in a kernel and its functionsBelow, in order, a letter that says what became of it.
using Fusions = std::string;

/// Whether the fate of every sum was understood.
bool canPin(const Fusions &Seen);

/// Follows the sums of a module into its machine code.
class FusionWatch {
public:
  /// It labels the sums in place of their source lines, which spoils the line tables of \p M.
  FusionWatch(llvm::Module &M, bool FusesFreely);
  /// Call it before code generation. The result is for `seen`.
  std::vector<unsigned> sumsOf(const llvm::Function &Kernel) const;
  /// Call it right after instruction selection.
  void look(const llvm::MachineFunction &MF);
  Fusions seen(llvm::ArrayRef<unsigned> Labels) const;

private:
  struct Operand {
    /// The label of the operation that computes it, if that may end in a multiplication.
    unsigned Label = 0;
    bool IsProduct = false;
    bool IsWidened = false;
    /// It is the other lane of a pair, through which no packed instruction can be fused.
    bool IsSwapped = false;
  };
  struct Sum {
    std::array<Operand, 2> Operands;
    bool IsFma = false;
    bool AddsItself = false;
    bool MayFuse = false;
    char Fate = 0;
  };
  static char fateOf(const Sum &S, llvm::StringRef Opcode, llvm::ArrayRef<unsigned> Inputs);
  llvm::DenseMap<unsigned, Sum> Sums;
};

/// Leaves \p Seen on the sums of \p Kernel and its callees, where copies of them inherit it.
void markFusions(llvm::Function &Kernel, const Fusions &Seen);

/// Writes each marked fusion as an explicit `fma`, and allows no other. Fast math stays as it is.
void pinFusion(llvm::Function &F);

/// For a back end that may fuse what the IR does not allow it to, puts a barrier between each
/// product and its sums. With \p FusesFreely that is all of them, and otherwise widened ones.
void keepUnfused(llvm::Function &F, bool FusesFreely);

/// Whether \p F has an operation whose rounding is left to the compiler, without fast math.
bool hasLooseRounding(const llvm::Function &F);

} // namespace gridfold
