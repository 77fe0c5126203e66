/// \file
/// Two builds of the same kernels, side by side.
#pragma once

#include "gridfold/AMDGPU/KernelFigures.h"

namespace gridfold {

enum class Verdict : uint8_t {
  Same,
  Better,
  /// More spills, more scratch, less occupancy or a higher loop-weighted cost.
  Worse,
  /// More instructions, with no loop weights to tell whether that is unrolling or a loss.
  Larger,
  /// Fewer spills but less occupancy, with no loop weights to tell which matters more.
  Traded,
  Added,
  Removed,
};
llvm::StringRef verdictName(Verdict V);

/// A variant's "before" is its original. Both occupancies are for the same block size.
struct ComparedKernel {
  std::optional<KernelFigures> Before;
  std::optional<KernelFigures> After;
  Verdict Outcome;
  /// For Worse and Larger, the figure at fault.
  std::string Why;

  const KernelFigures &latest() const { return After ? *After : Before.value(); }
};

using Comparison = std::vector<ComparedKernel>;

ComparedKernel compareKernel(std::optional<KernelFigures> Before,
                             std::optional<KernelFigures> After);
/// Pairs kernels by name and processor, or by name alone if each side has one processor.
Comparison compareKernels(llvm::ArrayRef<KernelFigures> Before,
                          llvm::ArrayRef<KernelFigures> After);

llvm::json::Object toJSON(const ComparedKernel &Row);
llvm::json::Object summaryJSON(const Comparison &Rows);
llvm::json::Object comparisonJSON(const Comparison &Rows);
void printComparison(const Comparison &Rows, llvm::raw_ostream &OS);

/// The last line of that.
void printSummary(const Comparison &Rows, llvm::raw_ostream &OS);

} // namespace gridfold
