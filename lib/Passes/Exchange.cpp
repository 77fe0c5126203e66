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

void sendDecisions(const Channel &To, ArrayRef<ModuleDecisions> All) {
  To.send(All.size());
  for (const ModuleDecisions &Module : All) {
    ModuleDecisions Rest = Module;
    Rest.Kernels.clear();
    To.send(Rest);
    To.send(Module.Kernels.size());
    for (const KernelDecision &Kernel : Module.Kernels)
      To.send(Kernel);
  }
}

template <typename T>
static Error receiveEach(const Channel &From, std::vector<T> &All, auto AndThen) {
  uint64_t Count = 0;
  Error E = From.receive<uint64_t>().moveInto(Count);
  while (!E && Count-- != 0)
    if (E = From.receive<T>().moveInto(All.emplace_back()); !E)
      E = AndThen(All.back());
  return E;
}

Expected<std::vector<ModuleDecisions>> receiveDecisions(const Channel &From) {
  std::vector<ModuleDecisions> All;
  if (Error E = receiveEach(From, All, [&](ModuleDecisions &Module) {
        return receiveEach(From, Module.Kernels, [](auto &) { return Error::success(); });
      }))
    return E;
  return All;
}

template <> struct JsonFields<Greeting> {
  static void visit(auto &V, auto Visit) {
    Visit("from", V.From);
    Visit("source", V.Source);
    Visit("processor", V.Processor);
    Visit("has_kernels", V.HasKernels);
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
    Visit("allows_wide", V.Input.Choice.AllowsWide);
    Visit("hints", V.Input.Hints);
    Visit("tag", V.Input.UnitTag);
    Visit("graphs_are_fixed", V.Input.GraphsAreFixed);
    Visit("task", V.Task);
  }
};
GRIDFOLD_DEFINE_JSON(DeviceOrders)

template <> struct JsonFields<GuardSettings> {
  static void visit(auto &V, auto Visit) {
    Visit("tag", V.UnitTag);
    Visit("graphs_are_fixed", V.GraphsAreFixed);
  }
};
GRIDFOLD_DEFINE_JSON(GuardSettings)

} // namespace gridfold
