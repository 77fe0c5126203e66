/// \file
/// A variant whose fate is still open, and the guards that are tried for it.
#pragma once

#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Variants/Decisions.h"
#include "gridfold/Variants/Trial.h"

namespace gridfold {

struct Candidate {
  llvm::Function *Original;
  KernelDecision *Kernel;
  VariantDecision *Variant;
  /// A launch that passes its first guard, and so every weaker one.
  ExampleLaunch Example;
  /// The original at that launch, without gridfold and as it will be compiled.
  TrialResult Stock = {};
  KernelFigures ToBeat = {};
  /// The next guard to try, before the usual ranges are added.
  Launch Plain = {};
  bool WithRanges = false;
  /// For a kernel that spills in blocks of unknown size: the bound to try with those ranges.
  uint64_t MaxThreads = MaxFlatSize;

  /// What the host already passes for another architecture's sake.
  HostValues Offered = {};
  /// If it holds the launches of the kernel's other variants: their slots and examples.
  std::vector<std::pair<uint64_t, ExampleLaunch>> Narrower = {};
  unsigned Retreats = 0;

  bool pays() const { return Variant->Status == VariantDecision::Pays; }
  /// At a link, the host's test can no longer be changed.
  bool hasFixedGuard() const { return !Variant->Symbol.empty(); }
  std::string symbol() const {
    return hasFixedGuard() ? Variant->Symbol
                           : (Original->getName() + variantSuffix(0, Variant->Slot)).str();
  }
  Launch rangedGuard() const {
    Launch Bounded = Plain;
    Bounded.MaxThreads = std::min(Plain.MaxThreads, MaxThreads);
    return withUsualRanges(Bounded.bounds().tightened() ? Bounded : Plain, Stock.Uses);
  }
  Launch guard() const { return WithRanges ? rangedGuard() : Plain; }
  /// Moves on to a guard that says less, if there is one. The usual ranges and the host's help go
  /// first, then the arguments in their place, and then all but the block.
  bool retreat() {
    WithRanges = !WithRanges;
    const std::optional<Launch> Weaker = weaken(Plain);
    if (++Retreats > 1)
      Plain = Weaker.value_or(Plain);
    return (Retreats == 1 || Retreats == 3 || (Retreats == 2 && Weaker)) && !hasFixedGuard() &&
           guard() != Launch();
  }
};

} // namespace gridfold
