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
    Visit("null_cost", K.NullCost);
    Visit("idle_cost", K.IdleCost);
    Visit("large_costs", K.LargeCosts);
  }
};

json::Value toJSON(const KernelFigures &K) {
  json::Object Object = fieldsToJSON(K);
  Object["occupancy_limit"] = Processor::of(K).occupancyLimit(ResourceUse::of(K));
  if (K.WeightedInstructions == 0)
    for (StringRef Name :
         {"weighted_instructions", "cost", "short_cost", "null_cost", "idle_cost", "large_costs"})
      Object.erase(Name);
  return Object;
}

bool fromJSON(const json::Value &V, KernelFigures &K, json::Path P) {
  return fieldsFromJSON(V, K, P);
}

} // namespace gridfold
