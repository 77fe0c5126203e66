/// \file
/// What to keep, as pure functions of what trials measured. More facts usually give better code,
/// but they also change the choices of LLVM's heuristics, so the back end's own figures decide.
#pragma once

#include "gridfold/AMDGPU/KernelFigures.h"
#include "gridfold/Launch/HostValue.h"
#include "gridfold/Variants/VariantPlan.h"

namespace gridfold {

/// One version of a kernel, as a trial found it.
struct TrialResult {
  KernelFigures Figures;
  /// The most that any function which it may call uses.
  RegisterCounts CalleeRegisters = {};
  /// What the back end fused in it; see Fusion.h.
  std::string Fusions = {};
  /// It outgrew its limit, so the rest means nothing.
  bool WasAbandoned = false;

  // These are read from the optimised IR, which no longer mentions what it does not use.
  bool MayWait = false;
  bool CallsOutside = false;
  bool DividesByZero = false;
  /// It has code that gridfold shields, or would have to, so no other compile may optimise it.
  bool IsFragile = false;
  RangeUses Uses = {};
  HostValues Passed = {};
};

/// The back end charges a kernel that has an indirect call with the registers of the largest
/// function in its module. Where there may be such a kernel, this is what that function had.
using CalleeBudget = std::optional<RegisterCounts>;

/// Why \p Variant does not accept every launch of \p Guard just as \p Original does, or would not
/// run as many blocks at once where the program could depend on that.
Refusal whyNoStandIn(const KernelFigures &Original, const KernelFigures &Variant,
                     const Launch &Guard, bool MayWait);

/// Why a kernel must be compiled as \p Stock, and not as \p Folded.
Refusal whyLeaveAlone(const TrialResult &Stock, const TrialResult &Folded, CalleeBudget Budget);

/// Why \p Variant is no improvement on \p Rival. It must spill less, allow more waves, or save
/// \p MinGain percent of the cost.
Refusal whyNoGain(const KernelFigures &Rival, const KernelFigures &Variant, double MinGain = 0);

/// The code of a kernel's variants, from which follows what one more must save.
class CodeBudget {
public:
  CodeBudget(const KernelFigures &Original, double MinGain);
  void add(const KernelFigures &Variant) {
    ++Variants;
    Spent += Variant.Instructions;
  }
  bool hasRoomFor(const KernelFigures &Variant) const {
    return Spent + Variant.Instructions <= Room;
  }
  /// As a percentage of the cost.
  double gainNeededBy(const KernelFigures &Variant) const;

private:
  double MinGain;
  uint64_t Room;
  uint64_t Spent = 0;
  unsigned Variants = 0;
};

/// Whether a variant that was declined for this reason is worth another trial with a weaker guard.
bool mayGainWithFewerFacts(const Refusal &Why);

/// Whether \p Variant has fewer waves because its smaller block gives it the registers that
/// \p Original lacks. Any guard with that block would do the same.
bool tradesWavesForSpills(const KernelFigures &Original, const KernelFigures &Variant);

/// Why \p Variant is not kept beside \p Original, which is either \p Stock or its folded form.
Refusal whyDecline(const TrialResult &Stock, const KernelFigures &Original,
                   const TrialResult &Variant, const Launch &Guard, CalleeBudget Budget,
                   double MinGain = 0);

} // namespace gridfold
