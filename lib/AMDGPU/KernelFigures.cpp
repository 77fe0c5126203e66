#include "gridfold/AMDGPU/KernelFigures.h"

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
  }
};

json::Value toJSON(const KernelFigures &K) {
  json::Object Object = fieldsToJSON(K);
  if (K.WeightedInstructions == 0)
    Object.erase("weighted_instructions");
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
  if (After.Occupancy < Before.Occupancy && (!After.spillsLessThan(Before) || After.Occupancy == 0))
    return {Ground::Occupancy, Before.Occupancy, After.Occupancy};

  const bool AreWeighted = Before.WeightedInstructions != 0 && After.WeightedInstructions != 0;
  if (AreWeighted && After.WeightedInstructions > Before.WeightedInstructions)
    return {Ground::WeightedInstructions, Before.WeightedInstructions, After.WeightedInstructions};
  // Longer code has to earn its place. Trip counts are estimates, so a small gain does not count,
  // and code that is several times as long needs a larger one.
  const double ClearGain = After.Instructions > 3 * Before.Instructions ? 0.85 : 0.95;
  const bool GainsClearly =
      AreWeighted && static_cast<double>(After.WeightedInstructions) <=
                         ClearGain * static_cast<double>(Before.WeightedInstructions);
  if (After.Instructions > Before.Instructions && !GainsClearly)
    return {Ground::Instructions, Before.Instructions, After.Instructions};
  return {};
}

} // namespace gridfold
