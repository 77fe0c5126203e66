#include "gridfold/Variants/Choice.h"

#include "gridfold/AMDGPU/CodeObject.h"

using namespace llvm;

namespace gridfold {
namespace {

size_t servicesOf(const KernelFigures &K) {
  return count_if(K.Services, [](StringRef Name) { return !Name.starts_with("dispatch_"); });
}

bool mayGainWithFewerFacts(const Refusal &Why) {
  // If all the facts together leave the cost about as it was, there is little in them to gain.
  if (is_contained({Ground::WeightedInstructions, Ground::Cost, Ground::ShortCost, Ground::NullCost,
                    Ground::IdleCost},
                   Why.Why))
    return Why.To - Why.From > Why.From / 10;
  return !Why.empty() && Why.Why != Ground::NoGain && Why.Why != Ground::SmallGain;
}

/// Whether \p Variant has fewer waves because its smaller block gives it the registers that
/// \p Original lacks. Any guard with that block would do the same.
bool tradesWavesForSpills(const KernelFigures &Original, const KernelFigures &Variant) {
  return Variant.spillsLessThan(Original) && Variant.Occupancy < Original.Occupancy &&
         atBlockSize(Variant, Original.MaxBlockSize).Occupancy == 0;
}

/// The usual ranges, or a bound against spills, may have shut \p Narrow's launches out of \p Wide.
bool takesBlocksOf(const Launch &Wide, const Launch &Narrow) {
  const std::optional<Launch> Both = Wide.meet(Narrow);
  return Both && Both->bounds().tightened()->Flat == Narrow.bounds().tightened()->Flat;
}

/// Why the result of \p C's first guard is not kept, and whether fewer facts might change that.
std::pair<Refusal, bool> whyDecline(const Candidate &C, ArrayRef<TrialResult> Measured,
                                    const ChoiceSettings &With) {
  const VariantDecision &Variant = *C.Variant;
  const Launch &Guard = C.Guards.front().Guard;
  const TrialResult &Own = Measured.front();
  CodeBudget Code(C.ToBeat, With.MinGain);
  const bool IsLongByItself = !Code.hasRoomFor(Own.Figures);
  // The widest is weighed against the others once all are known.
  for (const VariantDecision &Other : C.Kernel->Variants)
    if (pays(Other) && !Other.IsWide && &Other != &Variant && !Variant.IsWidest && !Other.IsWidest)
      Code.add(*Other.After);
  Refusal Why = firstOf(
      {Own.WasAbandoned ? Ground::TooLarge : Refusal(),
       Own.CallsOutside ? Ground::CallsOutside : Refusal(),
       whyUnsafe(C.ToBeat, Own, Guard, C.Kernel->MayWait, With.Budget),
       whyNoGain(C.ToBeat, Own.Figures, Code.gainNeededBy(Own.Figures)),
       whyWorse(C.Stock.Figures, Own.Figures),
       With.IsPortable && !survivesOptimizer(C.Stock, Own) ? Ground::NotPortable : Refusal()});
  // A merger gets the launches of every variant that is not kept.
  for (auto [Narrower, There] : zip_equal(C.Narrower, Measured.drop_front()))
    if (Why.empty() && Variant.IsMerger)
      Why = whyWorse(*Narrower->Before, There.Figures);
  const bool IsBlocksFault =
      is_contained({Ground::Occupancy, Ground::WavesWhileWaiting}, Why.Why) &&
      !C.Guards.front().BoundsBlock && tradesWavesForSpills(C.ToBeat, Own.Figures);
  const bool MayRetry =
      !IsBlocksFault && (mayGainWithFewerFacts(Why) || (!Why.empty() && IsLongByItself));
  if (Why.Why == Ground::SmallGain && !Code.hasRoomFor(Own.Figures))
    Why.Why = Ground::GainForSize;
  if (Why.empty() && !Variant.hasFixedGuard() &&
      any_of(C.Kernel->Variants, [&](const VariantDecision &Other) {
        return pays(Other) && !Other.IsWide && Other.Guard == Guard;
      }))
    Why = Ground::SameGuard;
  return {Why, MayRetry};
}

} // namespace

Refusal whyWorse(const KernelFigures &Before, const KernelFigures &After) {
  if (After.VgprSpills > Before.VgprSpills)
    return {Ground::VgprSpills, Before.VgprSpills, After.VgprSpills};
  if (After.spills() > Before.spills())
    return {Ground::Spills, Before.spills(), After.spills()};
  if (After.ScratchBytes > Before.ScratchBytes)
    return {Ground::Scratch, Before.ScratchBytes, After.ScratchBytes};

  const bool AreWeighted = Before.cost() != 0 && After.cost() != 0;
  const bool EarnsItsWaves =
      AreWeighted ? After.cost() * Before.Occupancy <= Before.cost() * After.Occupancy
                  : After.spillsLessThan(Before) && After.Occupancy != 0;
  if (After.Occupancy < Before.Occupancy && !EarnsItsWaves)
    return {Ground::Occupancy, Before.Occupancy, After.Occupancy};
  if (AreWeighted && After.cost() > Before.cost())
    return After.WeightedInstructions > Before.WeightedInstructions
               ? Refusal(Ground::WeightedInstructions, Before.WeightedInstructions,
                         After.WeightedInstructions)
               : Refusal(Ground::Cost, Before.cost(), After.cost());
  if (Before.ShortCost != 0 && After.ShortCost > Before.ShortCost)
    return {Ground::ShortCost, Before.ShortCost, After.ShortCost};
  if (Before.NullCost != 0 && After.NullCost > Before.NullCost)
    return {Ground::NullCost, Before.NullCost, After.NullCost};
  if (Before.IdleCost != 0 && After.IdleCost > Before.IdleCost)
    return {Ground::IdleCost, Before.IdleCost, After.IdleCost};
  // Trip counts that large are extrapolated, and so are not exact.
  for (auto [Was, Is] : zip(Before.LargeCosts, After.LargeCosts))
    if (Is > Was + Was / 200)
      return {Ground::LargeCost, Was, Is};
  // Longer code has to earn its place. Trip counts are estimates, so a small gain does not count.
  const bool GainsClearly = AreWeighted && 20 * After.cost() <= 19 * Before.cost();
  if (After.Instructions > Before.Instructions && !GainsClearly)
    return {Ground::Instructions, Before.Instructions, After.Instructions};
  return {};
}

Refusal whyNoGain(const KernelFigures &Rival, const KernelFigures &Variant, double MinGain) {
  if (Refusal Why = whyWorse(Rival, Variant); !Why.empty())
    return Why;
  if (Variant.spillsLessThan(Rival) || Variant.Occupancy > Rival.Occupancy)
    return {};
  if (Variant.cost() == Rival.cost())
    return Ground::NoGain;
  if (100 * static_cast<double>(Rival.cost() - Variant.cost()) <
      MinGain * static_cast<double>(Rival.cost()))
    return {Ground::SmallGain, Rival.cost(), Variant.cost()};
  return {};
}

CodeBudget::CodeBudget(const KernelFigures &Original, double MinGain)
    : MinGain(MinGain), Room(std::max<uint64_t>(1, Original.Instructions * 3 / 2)) {}

double CodeBudget::gainNeededBy(const KernelFigures &Variant) const {
  // Each further variant adds as much code as the first, for a smaller share of the launches.
  if (hasRoomFor(Variant))
    return MinGain * (Variants + 1);
  constexpr double PastTheBudget = 6;
  return MinGain * PastTheBudget * static_cast<double>(Spent + Variant.Instructions) /
         static_cast<double>(Room);
}

uint64_t sizeLimitFor(const KernelFigures &Original) { return 4000 + 6 * Original.Instructions; }

// A library of templates has such a kernel, with all of printf in it, for each case that a GPU
// lacks.
Refusal whyNoTrials(const TrialResult &Stock, const ChoiceSettings &With) {
  return Stock.AlwaysTraps && With.HasGuards ? Ground::AlwaysTraps : Refusal();
}

bool mayReplace(const KernelFigures &Stock, const ChoiceSettings &With) {
  return !With.LinkFollows && !With.IsPortable && (!With.HasGuards || servicesOf(Stock) != 0);
}

void chooseReplacement(KernelDecision &Kernel, const TrialResult &Folded,
                       const ChoiceSettings &With) {
  const KernelFigures &Before = *Kernel.Before;
  Kernel.Tried += Folded.Figures.Instructions;
  if (With.HasGuards && servicesOf(Folded.Figures) >= servicesOf(Before))
    return;
  Launch Any;
  Any.MayUseDynamicLds = Folded.Figures.LdsBytes > Before.LdsBytes;
  Kernel.WhyLeftAlone = firstOf({whyUnsafe(Before, Folded, Any, Kernel.MayWait, With.Budget),
                                 whyWorse(Before, Folded.Figures)});
  Kernel.IsReplaced = Kernel.WhyLeftAlone.empty();
}

bool choose(Candidate &C, ArrayRef<TrialResult> Measured, const ChoiceSettings &With) {
  VariantDecision &Variant = *C.Variant;
  const TrialResult &Own = Measured.front();
  C.Kernel->Tried += Own.Figures.Instructions;
  const auto [Why, MayRetry] = whyDecline(C, Measured, With);
  const bool IsBest =
      Why.empty() && (!pays(Variant) || whyNoGain(*Variant.After, Own.Figures).empty());
  if (IsBest || !pays(Variant)) {
    Variant.Guard = C.Guards.front().Guard;
    Variant.After = Own.Figures;
    Variant.Passed = Own.Passed;
    Variant.Why = IsBest ? Variant.Why : Why;
  }
  if (IsBest) {
    Variant.Status = VariantDecision::Pays;
    // The link picks one file's copy of a shared kernel.
    Variant.NeedsLink =
        With.LinkFollows && (!survivesOptimizer(C.Stock, Own) || C.Kernel->IsShared);
    for (auto [Narrower, There] : zip_equal(C.Narrower, Measured.drop_front()))
      Narrower->OfWidest = There.Figures;
  }
  C.Guards.erase(C.Guards.begin());
  if (!C.Guards.empty() && C.Guards.front().IsForSpills && Own.Figures.VgprSpills != 0)
    return IsBest;
  const bool IsOver = pays(Variant) || !MayRetry;
  erase_if(C.Guards, [&](const GuardToTry &Next) { return Next.IsForSpills || IsOver; });
  if (C.Guards.empty() && !pays(Variant))
    giveUp(Variant, Variant.Why, With);
  return IsBest;
}

void giveUp(VariantDecision &Variant, Refusal Why, const ChoiceSettings &With) {
  Variant.Why = Why;
  Variant.Status = VariantDecision::Declined;
  Variant.Passed = {};
  Variant.Wide = {};
  if (With.NeedsPlaceholders)
    Variant.makePlaceholder();
}

void markSpares(KernelDecision &Kernel, double MinGain) {
  const auto Plain = MutableArrayRef(Kernel.Variants)
                         .take_front(count_if(Kernel.Variants, [](const VariantDecision &Variant) {
                           return !Variant.IsWide;
                         }));
  if (Plain.empty() || !Plain.back().IsWidest)
    return;
  VariantDecision &Widest = Plain.back();
  const auto Narrower = Plain.drop_back();
  CodeBudget WithoutWidest(*Kernel.After, MinGain);
  CodeBudget WithWidest = WithoutWidest;
  if (pays(Widest))
    WithWidest.add(*Widest.After);
  bool AreAllKept = true;
  bool StandsIn = false;
  for (VariantDecision &Variant : Narrower) {
    if (pays(Variant) && pays(Widest) && takesBlocksOf(Widest.Guard, Variant.Guard)) {
      // If it leaves the merger no launch, it adds no code.
      const bool Replaces = Widest.IsMerger && AreAllKept && &Variant == &Narrower.back();
      const double Needed = Replaces ? 0 : WithWidest.gainNeededBy(*Variant.After);
      Variant.IsSpare = whyWorse(*Variant.Before, *Variant.OfWidest).empty() &&
                        !whyNoGain(*Variant.OfWidest, *Variant.After, Needed).empty();
    }
    if (Variant.IsSpare) {
      Variant.Why = Ground::WiderWillDo;
      StandsIn = true;
    } else if (pays(Variant)) {
      WithWidest.add(*Variant.After);
      WithoutWidest.add(*Variant.After);
    }
    AreAllKept &= pays(Variant) ? !Variant.IsSpare : Variant.Status == VariantDecision::Deferred;
  }
  if (Widest.IsMerger && AreAllKept) {
    Widest.IsSpare = true;
    Widest.Why = Ground::Unreached;
  } else if (pays(Widest) && !StandsIn) {
    Widest.Why =
        whyNoGain(*Widest.Before, *Widest.After, WithoutWidest.gainNeededBy(*Widest.After));
    Widest.IsSpare = !Widest.Why.empty();
  }
}

} // namespace gridfold
