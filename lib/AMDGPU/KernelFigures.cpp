#include "gridfold/AMDGPU/KernelFigures.h"

#include "gridfold/AMDGPU/Processor.h"
#include "gridfold/Support/JsonFields.h"

using namespace llvm;

namespace gridfold {

template <> struct JsonFields<KernelFigures> {
  static void visit(auto &K, auto Visit) {
    Visit("name", K.Name);
    Visit("processor", K.Processor);
    Visit("instructions", K.Instructions);
    Visit("weighted_instructions", K.WeightedInstructions);
    Visit("vgprs", K.Vgprs);
    Visit("agprs", K.Agprs);
    Visit("sgprs", K.Sgprs);
    Visit("vgpr_spills", K.VgprSpills);
    Visit("sgpr_spills", K.SgprSpills);
    Visit("scratch_bytes", K.ScratchBytes);
    Visit("lds_bytes", K.LdsBytes);
    Visit("argument_bytes", K.ArgumentBytes);
    Visit("max_block_size", K.MaxBlockSize);
    Visit("occupancy", K.Occupancy);
    Visit("block_size", K.BlockSize);
    Visit("wave_size", K.WaveSize);
    Visit("cu_mode", K.CuMode);
    Visit("hidden_arguments", K.HasHiddenArguments);
    Visit("dynamic_stack", K.HasDynamicStack);
    Visit("required_shape", K.RequiredShape);
    Visit("services", K.Services);
    Visit("cost", K.Cost);
    Visit("short_cost", K.ShortCost);
  }
};

json::Value toJSON(const KernelFigures &K) {
  json::Object Object = fieldsToJSON(K);
  Object["occupancy_limit"] = Processor::of(K).occupancyLimit(ResourceUse::of(K));
  if (K.WeightedInstructions == 0)
    for (StringRef Name : {"weighted_instructions", "cost", "short_cost"})
      Object.erase(Name);
  return Object;
}

bool fromJSON(const json::Value &V, KernelFigures &K, json::Path P) {
  return fieldsFromJSON(V, K, P);
}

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
  // Longer code has to earn its place. Trip counts are estimates, so a small gain does not count,
  // and code that is several times as long needs a larger one.
  const double ClearGain = After.Instructions > 3 * Before.Instructions ? 0.85 : 0.95;
  const bool GainsClearly = AreWeighted && static_cast<double>(After.cost()) <=
                                               ClearGain * static_cast<double>(Before.cost());
  if (After.Instructions > Before.Instructions && !GainsClearly)
    return {Ground::Instructions, Before.Instructions, After.Instructions};
  return {};
}

} // namespace gridfold
