#include "gridfold/Passes/Optimize.h"

#include "gridfold/Compat/Passes.h"
#include "gridfold/Support/RunPasses.h"
#include "gridfold/Variants/Measure.h"

#include "llvm/Passes/StandardInstrumentations.h"

using namespace llvm;

namespace gridfold {

void optimizeModule(Module &M, unsigned Level, const PipelineOptions &Options) {
  if (Level == 0) {
    PassBuilder Builder = compat::passBuilder(M.getContext(), nullptr, {});
    ModulePassManager Passes;
    addGridfoldPasses(Passes, Options.Scope);
    return runPasses(Builder, std::move(Passes), M);
  }
  const std::unique_ptr<TargetMachine> Machine =
      createTargetMachine(M, static_cast<CodeGenOptLevel>(Level));
  PassInstrumentationCallbacks Callbacks;
  OptNoneInstrumentation OptNone(/*DebugLogging=*/false);
  OptNone.registerCallbacks(Callbacks);
  PipelineTuningOptions Tuning;
  Tuning.LoopVectorization = Tuning.SLPVectorization = Level > 1;
  PassBuilder Builder = compat::passBuilder(M.getContext(), Machine.get(), Tuning, &Callbacks);
  registerInDefaultPipelines(Builder, Options);
  runPasses(Builder, Builder.buildPerModuleDefaultPipeline(optimizationLevel(Level)), M);
}

} // namespace gridfold
