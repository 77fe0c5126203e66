#include "gridfold/Passes/Optimize.h"

#include "gridfold/Support/RunPasses.h"
#include "gridfold/Variants/Measure.h"

#include "llvm/Passes/StandardInstrumentations.h"

using namespace llvm;

namespace gridfold {

void optimizeModule(Module &M, unsigned Level, const PipelineOptions &Options) {
  if (Level == 0) {
    PassBuilder Builder;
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
  PassBuilder Builder(Machine.get(), Tuning, std::nullopt, &Callbacks);
  registerInDefaultPipelines(Builder, Options);
  const std::array Levels{OptimizationLevel::O1, OptimizationLevel::O2, OptimizationLevel::O3};
  runPasses(Builder, Builder.buildPerModuleDefaultPipeline(Levels[Level - 1]), M);
}

} // namespace gridfold
