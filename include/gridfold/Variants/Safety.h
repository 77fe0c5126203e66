/// \file
/// Whether a copy of a kernel can stand in for it, whatever it gains. Choice.h says what pays.
#pragma once

#include "gridfold/Launch/Refusal.h"
#include "gridfold/Variants/Trial.h"

namespace gridfold {

/// The back end charges a kernel that has an indirect call with the registers of the largest
/// function in its module. Where there may be such a kernel, this is what that function had.
using CalleeBudget = std::optional<RegisterCounts>;

/// Why no copy of \p Kernel could be trusted. With \p IsPortable, another compiler would finish it
/// for a GPU that is not known.
Refusal whyNoCopies(const llvm::Function &Kernel, const TrialResult &Stock, bool IsPortable);

/// Whether \p Copy gives stock's bits whatever a later compile does to it and to its original.
inline bool survivesOptimizer(const TrialResult &Stock, const TrialResult &Copy) {
  return !Copy.IsFragile && !Stock.HasLooseRounding;
}

/// Why \p Variant does not accept every launch of \p Guard just as \p Original does, or would not
/// run as many blocks at once where the program could depend on that.
Refusal whyNoStandIn(const KernelFigures &Original, const KernelFigures &Variant,
                     const Launch &Guard, bool MayWait);

/// The same, or why a program could tell \p Copy by its results or by another kernel's resources.
Refusal whyUnsafe(const KernelFigures &Original, const TrialResult &Copy, const Launch &Guard,
                  bool MayWait, CalleeBudget Budget);

} // namespace gridfold
