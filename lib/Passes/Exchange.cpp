#include "gridfold/Passes/Exchange.h"

#include "gridfold/Passes/Pipeline.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace gridfold {

std::chrono::milliseconds trialDeadline() {
  if (double Seconds = 0;
      to_float(sys::Process::GetEnv("GRIDFOLD_TRIAL_SECONDS").value_or(""), Seconds) && Seconds > 0)
    return std::chrono::milliseconds(std::lround(std::min(Seconds, 1e6) * 1000));
  return PipelineOptions().TrialDeadline;
}

template <> struct JsonFields<Greeting> {
  static void visit(auto &V, auto Visit) {
    Visit("from", V.From);
    Visit("source", V.Source);
    Visit("processor", V.Processor);
  }
};
GRIDFOLD_DEFINE_JSON(Greeting)

template <> struct JsonFields<DeviceOrders> {
  static void visit(auto &V, auto Visit) {
    Visit("only", V.Only);
    Visit("skip", V.Skip);
    Visit("facts", V.FactsName);
    Visit("wants_notes", V.WantsNotes);
    Visit("min_gain", V.Input.Choice.MinGain);
    Visit("needs_placeholders", V.Input.Choice.NeedsPlaceholders);
    Visit("link_follows", V.Input.Choice.LinkFollows);
    Visit("portable", V.Input.Choice.IsPortable);
    Visit("hints", V.Input.Hints);
    Visit("tag", V.Input.UnitTag);
    Visit("graphs_are_fixed", V.Input.GraphsAreFixed);
    Visit("others", V.Input.Others);
    Visit("task", V.Task);
  }
};
GRIDFOLD_DEFINE_JSON(DeviceOrders)

template <> struct JsonFields<HostOrders> {
  static void visit(auto &V, auto Visit) {
    Visit("architectures", V.Architectures);
    Visit("tag", V.UnitTag);
    Visit("graphs_are_fixed", V.GraphsAreFixed);
  }
};
GRIDFOLD_DEFINE_JSON(HostOrders)

} // namespace gridfold
