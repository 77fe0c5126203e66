#include "gridfold/Variants/Safety.h"

#include "gridfold/AMDGPU/CodeObject.h"
#include "gridfold/AMDGPU/Processor.h"
#include "gridfold/Transform/BackEndFaults.h"
#include "gridfold/Variants/Variant.h"

using namespace llvm;

namespace gridfold {

/// A program may size its grid by an occupancy query, here or in another file, or by what it knows
/// of the GPU, and then let the blocks wait for each other. With no fewer waves by registers and no
/// more LDS, as many blocks are resident at every block size and with any dynamic LDS.
static Refusal whyFewerBlocks(const KernelFigures &Before, const KernelFigures &After) {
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

Refusal whyNoCopies(const Function &Kernel, const TrialResult &Stock, bool IsPortable) {
  // A sanitiser splits blocks after the trials have seen them.
  if (!canPin(Stock.Fused) ||
      (Kernel.hasFnAttribute(Attribute::SanitizeAddress) && Stock.HasLooseRounding))
    return Ground::UnknownFusion;
  if (any_of(functionsBelow(Kernel), [](const Function *F) { return meetsBackEndFault(*F); }))
    return Ground::BackEndFault;
  if (IsPortable && Stock.CallsOutside)
    return Ground::CallsOutside;
  if (IsPortable && Stock.MayWait)
    return Ground::MayWaitAnywhere;
  return IsPortable && Stock.HasLooseRounding ? Ground::NotPortable : Refusal();
}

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

Refusal whyUnsafe(const KernelFigures &Original, const TrialResult &Copy, const Launch &Guard,
                  bool MayWait, CalleeBudget Budget) {
  if (Copy.DividesByZero)
    return Ground::DividesByZero;
  for (auto [Allowed, Used] :
       zip_equal(Budget.value_or(Copy.CalleeRegisters), Copy.CalleeRegisters))
    if (Used > Allowed)
      return {Ground::CalleeRegisters, Allowed, Used};
  return whyNoStandIn(Original, Copy.Figures, Guard, MayWait);
}

} // namespace gridfold
