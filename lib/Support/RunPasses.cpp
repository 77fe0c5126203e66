#include "gridfold/Support/RunPasses.h"

#include "gridfold/Compat/Passes.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace gridfold {

void runPasses(PassBuilder &Builder, ModulePassManager Passes, Module &M) {
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager SCCs;
  ModuleAnalysisManager Modules;
  Builder.registerModuleAnalyses(Modules);
  Builder.registerCGSCCAnalyses(SCCs);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerLoopAnalyses(Loops);
  Builder.crossRegisterProxies(Loops, Functions, SCCs, Modules);
  Passes.run(M, Modules);
}

void runPipeline(StringRef Pipeline, Module &M, TargetMachine *Machine) {
  PassBuilder Builder = compat::passBuilder(M.getContext(), Machine, {});
  ModulePassManager Passes;
  cantFail(Builder.parsePassPipeline(Passes, Pipeline));
  runPasses(Builder, std::move(Passes), M);
}

} // namespace gridfold
