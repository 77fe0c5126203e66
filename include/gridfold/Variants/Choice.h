/// \file
/// What to keep, as pure functions of what trials measured. More facts usually give better code,
/// but they also change the choices of LLVM's heuristics, so the back end's own figures decide.
/// VariantPlan.h lists the guards to try, and Safety.h says what no gain can excuse.
#pragma once

#include "gridfold/Variants/Decisions.h"
#include "gridfold/Variants/Safety.h"

namespace gridfold {

struct ChoiceSettings {
  double MinGain = DefaultMinGain;
  /// Other architectures are compiled from the same source, and may need every name to exist here.
  bool NeedsPlaceholders = false;
  /// A link will optimise the module again, with other device code.
  bool LinkFollows = false;
  /// The variants will be built from another module, as SPIR-V, and so end before they are
  /// narrowed.
  bool IsPortable = false;
  /// Host code can choose between an original and its variants.
  bool HasGuards = false;
  CalleeBudget Budget = {};
  bool AllowsWide = true;
};

inline bool pays(const VariantDecision &Variant) { return Variant.Status == VariantDecision::Pays; }

inline Refusal firstOf(std::initializer_list<Refusal> Refusals) {
  const Refusal *First = llvm::find_if(Refusals, [](const Refusal &R) { return !R.empty(); });
  return First == Refusals.end() ? Refusal() : *First;
}

/// Why \p After is worse than \p Before, such as "spills 0 -> 4"; empty if it is not. It must
/// spill no more and cost no more, and it may lose occupancy only in proportion to its cost. Where
/// costs are not known, fewer spills excuse that loss. Both occupancies must be for one block size.
Refusal whyWorse(const KernelFigures &Before, const KernelFigures &After);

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

/// The instructions of IR past which a copy is abandoned, because it would take too long.
uint64_t sizeLimitFor(const KernelFigures &Original);

/// Why no copy of a kernel is worth a trial.
Refusal whyNoTrials(const TrialResult &Stock, const ChoiceSettings &With);

/// Where a guard can choose, an original stays stock's unless it could do without a service.
bool mayReplace(const KernelFigures &Stock, const ChoiceSettings &With);
void chooseReplacement(KernelDecision &Kernel, const TrialResult &Folded,
                       const ChoiceSettings &With);

/// A variant whose fate is open for as long as it has guards to try.
struct Candidate {
  KernelDecision *Kernel;
  VariantDecision *Variant;
  /// The original at the variant's example launch, without gridfold and as it will be compiled.
  TrialResult Stock = {};
  KernelFigures ToBeat = {};
  std::vector<GuardToTry> Guards = {};
  /// If it is the widest: the variants whose launches it holds.
  std::vector<VariantDecision *> Narrower = {};
};

/// \p Measured is the first guard's code at the variant's example, and then at each narrower one's.
/// Drops that guard, and those that are no longer worth a trial. Returns whether this code pays,
/// and more than that of any earlier guard.
bool choose(Candidate &C, llvm::ArrayRef<TrialResult> Measured, const ChoiceSettings &With);
void giveUp(VariantDecision &Variant, Refusal Why, const ChoiceSettings &With);

/// Variants for several block sizes often owe their gain to what their guards have in common. Then
/// the widest does the same for a fraction of the code.
void markSpares(KernelDecision &Kernel, double MinGain);

/// As `choose`. After a refusal that fewer neighbours might mend, the guard stays, with fewer.
bool chooseWide(Candidate &C, const TrialResult &Own, const ChoiceSettings &With);
/// A wide variant must also beat the plain ones whose launches it would take.
void markWideSpares(KernelDecision &Kernel, double MinGain);

} // namespace gridfold
