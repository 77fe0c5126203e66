#include "gridfold/Variants/Merging.h"

#include "gridfold/Variants/Choice.h"

using namespace llvm;

namespace gridfold {

bool planMerger(KernelDecision &Kernel) {
  if (Kernel.Variants.size() < 2 || any_of(Kernel.Sites, std::mem_fn(&LaunchSite::Count)))
    return false;
  VariantDecision Merger = Kernel.Variants.back();
  for (const VariantDecision &Variant : Kernel.Variants)
    Merger.Guard = Merger.Guard.join(Variant.Guard);
  ++Merger.Slot;
  Merger.IsMerger = true;
  if (Merger.Guard != Kernel.Variants.back().Guard)
    Kernel.Variants.push_back(std::move(Merger));
  return true;
}

/// The usual ranges, or a bound against spills, may have shut \p Narrow's launches out of \p Wide.
static bool takesBlocksOf(const Launch &Wide, const Launch &Narrow) {
  const std::optional<Launch> Both = Wide.meet(Narrow);
  return Both && Both->bounds().tightened()->Flat == Narrow.bounds().tightened()->Flat;
}

void markSpares(KernelDecision &Kernel, const std::map<uint64_t, KernelFigures> &OfWidest,
                double MinGain) {
  VariantDecision &Widest = Kernel.Variants.back();
  const auto Narrower = MutableArrayRef(Kernel.Variants).drop_back();
  const bool WidestPays = Widest.Status == VariantDecision::Pays;
  CodeBudget WithoutWidest(*Kernel.After, MinGain);
  CodeBudget WithWidest = WithoutWidest;
  if (WidestPays)
    WithWidest.add(*Widest.After);
  bool AreAllKept = true;
  bool StandsIn = false;
  for (VariantDecision &Variant : Narrower) {
    const bool Pays = Variant.Status == VariantDecision::Pays;
    if (Pays && WidestPays && takesBlocksOf(Widest.Guard, Variant.Guard)) {
      const KernelFigures &Rival = OfWidest.find(Variant.Slot)->second;
      // If it leaves the merger no launch, it adds no code.
      const bool Replaces = Widest.IsMerger && AreAllKept && &Variant == &Narrower.back();
      const double Needed = Replaces ? 0 : WithWidest.gainNeededBy(*Variant.After);
      Variant.IsSpare = whyWorse(*Variant.Before, Rival).empty() &&
                        !whyNoGain(Rival, *Variant.After, Needed).empty();
    }
    if (Variant.IsSpare) {
      Variant.Why = Ground::WiderWillDo;
      StandsIn = true;
    } else if (Pays) {
      WithWidest.add(*Variant.After);
      WithoutWidest.add(*Variant.After);
    }
    AreAllKept &= Pays ? !Variant.IsSpare : Variant.Status == VariantDecision::Deferred;
  }
  if (Widest.IsMerger && AreAllKept) {
    Widest.IsSpare = true;
    Widest.Why = Ground::Unreached;
  } else if (WidestPays && !StandsIn) {
    Widest.Why =
        whyNoGain(*Widest.Before, *Widest.After, WithoutWidest.gainNeededBy(*Widest.After));
    Widest.IsSpare = !Widest.Why.empty();
  }
}

} // namespace gridfold
