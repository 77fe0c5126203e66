// host PLUGIN IR: does with a plugin what clang -O3 and lld do, and prints the IR.
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Compat/Passes.h"

#include "llvm/IRReader/IRReader.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace gridfold;

int main(int, char **Arguments) {
  const ExitOnError Check;
  const PassPlugin Plugin = Check(PassPlugin::Load(Arguments[1]));
  LLVMContext Context;
  SMDiagnostic Problem;
  const std::unique_ptr<Module> M = parseIRFile(Arguments[2], Problem, Context);
  const auto Machine = compat::createMachine(compat::amdgcnTarget(), compat::tripleOf(*M));

  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;
  PipelineTuningOptions Tuning;
  Tuning.SLPVectorization = true;
  PassBuilder Builder(Machine.get(), Tuning);
  Plugin.registerPassBuilderCallbacks(Builder);
  Builder.registerLoopAnalyses(Loops);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerCGSCCAnalyses(Components);
  Builder.registerModuleAnalyses(Modules);
  Builder.crossRegisterProxies(Loops, Functions, Components, Modules);
  Builder.buildPerModuleDefaultPipeline(OptimizationLevel::O3).run(*M, Modules);
  M->print(outs(), nullptr);
}
