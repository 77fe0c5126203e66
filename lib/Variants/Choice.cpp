#include "gridfold/Variants/Choice.h"

#include "gridfold/AMDGPU/CodeObject.h"
#include "gridfold/AMDGPU/Processor.h"

using namespace llvm;

namespace gridfold {
namespace {

Refusal firstOf(std::initializer_list<Refusal> Refusals) {
  const Refusal *First = find_if(Refusals, [](const Refusal &R) { return !R.empty(); });
  return First == Refusals.end() ? Refusal() : *First;
}

/// A program may size its grid by an occupancy query, here or in another file, or by what it knows
/// of the GPU, and then let the blocks wait for each other. With no fewer waves by registers and no
/// more LDS, as many blocks are resident at every block size and with any dynamic LDS.
Refusal whyFewerBlocks(const KernelFigures &Before, const KernelFigures &After) {
  auto Waves = [](const KernelFigures &K) {
    // The runtime rounds scalar registers up to their granule.
    constexpr uint64_t SgprGranule = 16;
    return Processor::of(K).occupancy(
        {saturate32(K.Vgprs), saturate32(alignTo(K.Sgprs, SgprGranule)), 0, 1});
  };
  if (Waves(After) < Waves(Before))
    return {Ground::WavesWhileWaiting, Waves(Before), Waves(After)};
  if (After.LdsBytes > Before.LdsBytes)
    return {Ground::LdsWhileWaiting, Before.LdsBytes, After.LdsBytes};
  return {};
}

/// What reaches beyond the kernel's own resources: its results, and other kernels.
Refusal whyObservable(const TrialResult &Changed, CalleeBudget Budget) {
  if (Changed.DividesByZero)
    return Ground::DividesByZero;
  for (auto [Allowed, Used] :
       zip_equal(Budget.value_or(Changed.CalleeRegisters), Changed.CalleeRegisters))
    if (Used > Allowed)
      return {Ground::CalleeRegisters, Allowed, Used};
  return {};
}

} // namespace

Refusal whyNoStandIn(const KernelFigures &Original, const KernelFigures &Variant,
                     const Launch &Guard, bool MayWait) {
  // With less static LDS, it would accept a launch that the runtime refuses to the original.
  if (Guard.MayUseDynamicLds && Variant.LdsBytes != Original.LdsBytes)
    return {Ground::LdsBesideDynamic, Original.LdsBytes, Variant.LdsBytes};
  const uint64_t Largest = Variant.MaxBlockSize;
  if (atBlockSize(Variant, Largest).Occupancy == 0 && atBlockSize(Original, Largest).Occupancy != 0)
    return {Ground::CannotStart, 0, Largest};
  return MayWait ? whyFewerBlocks(Original, Variant) : Refusal();
}

Refusal whyLeaveAlone(const TrialResult &Stock, const TrialResult &Folded, CalleeBudget Budget) {
  const KernelFigures &Before = Stock.Figures;
  const KernelFigures &After = Folded.Figures;
  Launch Any;
  Any.MayUseDynamicLds = After.LdsBytes > Before.LdsBytes;
  return firstOf({whyObservable(Folded, Budget), whyWorse(Before, After),
                  whyNoStandIn(Before, After, Any, Stock.MayWait)});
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

/// Kernels start at multiples of 256 bytes, so the smallest takes up as much as this many do.
constexpr uint64_t InstructionsAlwaysAllowed = 64;

CodeBudget::CodeBudget(const KernelFigures &Original, double MinGain)
    : MinGain(MinGain), Room(std::max(InstructionsAlwaysAllowed, Original.Instructions * 3 / 2)) {}

double CodeBudget::gainNeededBy(const KernelFigures &Variant) const {
  // Each further variant adds as much code as the first, for a smaller share of the launches.
  if (hasRoomFor(Variant))
    return MinGain * (Variants + 1);
  constexpr double PastTheBudget = 6;
  return MinGain * PastTheBudget * static_cast<double>(Spent + Variant.Instructions) /
         static_cast<double>(Room);
}

bool mayGainWithFewerFacts(const Refusal &Why) {
  // If all the facts together leave the cost about as it was, there is little in them to gain.
  if (is_contained({Ground::WeightedInstructions, Ground::Cost, Ground::ShortCost}, Why.Why))
    return Why.To - Why.From > Why.From / 10;
  return !Why.empty() && Why.Why != Ground::NoGain && Why.Why != Ground::SmallGain;
}

bool tradesWavesForSpills(const KernelFigures &Original, const KernelFigures &Variant) {
  return Variant.spillsLessThan(Original) && Variant.Occupancy < Original.Occupancy &&
         atBlockSize(Variant, Original.MaxBlockSize).Occupancy == 0;
}

Refusal whyDecline(const TrialResult &Stock, const KernelFigures &Original,
                   const TrialResult &Variant, const Launch &Guard, CalleeBudget Budget,
                   double MinGain) {
  if (Variant.WasAbandoned)
    return Ground::TooLarge;
  return firstOf(
      {Variant.CallsOutside ? Ground::CallsOutside : Refusal(), whyObservable(Variant, Budget),
       whyNoStandIn(Original, Variant.Figures, Guard, Stock.MayWait),
       whyNoGain(Original, Variant.Figures, MinGain), whyWorse(Stock.Figures, Variant.Figures)});
}

} // namespace gridfold
