/// \file
/// Merging threads blindly loses, and it cannot be timed here. So a wide variant must make fewer
/// accesses to memory, and save enough to pay for its code.
#include "gridfold/Variants/Choice.h"

using namespace llvm;

namespace gridfold {
namespace {

/// As a percentage. A wide variant is a few times as long as its original, and pays for each.
double gainNeeded(const KernelFigures &Original, const KernelFigures &Wide, double MinGain) {
  return MinGain * static_cast<double>(Wide.Instructions) /
         static_cast<double>(std::max<uint64_t>(Original.Instructions, 1));
}

/// Why it would execute more than \p Stock if every wave took the slow path, or else every second.
Refusal whySlowLoses(const KernelFigures &Stock, const TrialResult &Own, bool IsHalf) {
  if (!Own.Slow)
    return {};
  const auto Costs = [](const KernelFigures &K) {
    SmallVector<uint64_t> All{K.Cost, K.ShortCost, K.NullCost};
    append_range(All, K.LargeCosts);
    return All;
  };
  for (auto [Was, Fast, Slow] : zip(Costs(Stock), Costs(Own.Figures), Costs(*Own.Slow)))
    if (const uint64_t Is = IsHalf ? (Fast + Slow) / 2 : Slow; Is > Was)
      return {Ground::SlowCost, Was, Is};
  return {};
}

/// A branch that only one of the original's waves takes costs a wide wave as much as if all did.
Refusal whyBranchesLose(const TrialResult &Stock, const TrialResult &Own) {
  const uint64_t Waves = Own.Wide.wavesReplaced(Own.Figures.WaveSize);
  const auto Compare = [&](uint64_t Busy, uint64_t Lazy, uint64_t Wide) {
    const uint64_t Was = Busy + (Waves - 1) * std::min(Busy, Lazy);
    return Waves * Wide > Was ? Refusal(Ground::UnevenCost, Was, Waves * Wide) : Refusal();
  };
  // Without a slow path, that holds for the bounds checks too.
  return firstOf(
      {Compare(Stock.Figures.LargeCosts.front(), Stock.LeastCost, Own.Figures.LargeCosts.front()),
       Own.WorksAsBlock
           ? Compare(Stock.Figures.ShortCost, Stock.Figures.IdleCost, Own.Figures.ShortCost)
           : Refusal()});
}

Refusal whyDecline(const Candidate &C, const TrialResult &Own, const ChoiceSettings &With) {
  if (Own.Wide.Factor == 0 || Own.WasAbandoned)
    return Own.WhyNotWide.empty() ? Ground::TooLarge : Own.WhyNotWide;
  const auto Waves = static_cast<double>(Own.Wide.wavesReplaced(Own.Figures.WaveSize));
  const uint64_t Settled = C.Variant->Wide.Factor;
  return firstOf(
      {Settled != 0 && Own.Wide.Factor != Settled ? Ground::NothingWider : Refusal(),
       whyUnsafe(C.ToBeat, Own, C.Guards.front().Guard, C.Kernel->MayWait, With.Budget),
       4 * Own.Accesses > 3 * C.Stock.Accesses
           ? Refusal(Ground::Accesses, std::llround(Waves * C.Stock.Accesses),
                     std::llround(Waves * Own.Accesses))
           : Refusal(),
       whyWorse(C.Stock.Figures, Own.Figures), whyBranchesLose(C.Stock, Own),
       whyNoGain(C.ToBeat, Own.Figures, gainNeeded(C.ToBeat, Own.Figures, With.MinGain))});
}

} // namespace

bool chooseWide(Candidate &C, const TrialResult &Own, const ChoiceSettings &With) {
  VariantDecision &Variant = *C.Variant;
  C.Kernel->Tried += Own.Figures.Instructions;
  Refusal Why = whyDecline(C, Own, With);
  HostValues Passed = Own.Passed;
  if (Why.empty())
    Why = whySlowLoses(C.Stock.Figures, Own, /*IsHalf=*/false);
  if (Why.Why == Ground::SlowCost && Own.RareEdges) {
    for (const HostValue &Condition : *Own.RareEdges)
      if (!is_contained(Passed.Conditions, Condition))
        Passed.Conditions.push_back(Condition);
    if (!Variant.hasFixedGuard() || Passed.Conditions == Own.Passed.Conditions)
      Why = whySlowLoses(C.Stock.Figures, Own, /*IsHalf=*/true);
  }
  // Fewer neighbours need fewer registers, unless the host has settled their number.
  if (is_contained({Ground::VgprSpills, Ground::Spills, Ground::Scratch, Ground::Occupancy},
                   Why.Why) &&
      Own.Wide.Factor > 2 && Variant.Wide.Factor == 0) {
    C.Guards.front().Factor = Own.Wide.Factor / 2;
    return false;
  }
  Variant.Guard = C.Guards.front().Guard;
  Variant.After = Own.Figures;
  C.Guards.clear();
  if (!Why.empty()) {
    giveUp(Variant, Why, With);
    return false;
  }
  Variant.Status = VariantDecision::Pays;
  Variant.Passed = std::move(Passed);
  Variant.Wide = Own.Wide;
  Variant.NeedsLink = With.LinkFollows;
  return true;
}

void markWideSpares(KernelDecision &Kernel, double MinGain) {
  const auto ShareOf = [](const VariantDecision &Variant) {
    return static_cast<double>(Variant.After->cost()) / static_cast<double>(Variant.Before->cost());
  };
  for (VariantDecision &Wide : Kernel.Variants) {
    if (!Wide.IsWide || !pays(Wide))
      continue;
    const double Needed = gainNeeded(*Wide.Before, *Wide.After, MinGain) / 100;
    Wide.IsSpare = any_of(Kernel.Variants, [&](const VariantDecision &Plain) {
      return !Plain.IsWide && pays(Plain) && !Plain.IsSpare && Plain.Guard.meet(Wide.Guard) &&
             (ShareOf(Wide) > ShareOf(Plain) * (1 - Needed) ||
              Plain.After->spillsLessThan(*Wide.After));
    });
    if (Wide.IsSpare)
      Wide.Why = Ground::PlainWillDo;
  }
}

} // namespace gridfold
