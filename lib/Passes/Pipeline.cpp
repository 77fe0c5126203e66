#include "gridfold/Passes/Pipeline.h"

#include "Adapters.h"
#include "LoweringDefects.h"
#include "Specialize.h"
#include "gridfold/Passes/Stages.h"
#include "gridfold/Transform/CallTree.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/ADCE.h"
#include "llvm/Transforms/Scalar/CorrelatedValuePropagation.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/SCCP.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"

using namespace llvm;

namespace gridfold {
namespace {

ModuleStage validateStage() {
  return {[](Module &M, ModuleAnalysisManager &) { return validateModule(M); }};
}

ModuleStage foldStage(LinkScope Scope) {
  return {[=](Module &M, ModuleAnalysisManager &) { return foldModule(M, Scope); }};
}

ModuleStage narrowStage() {
  return {[](Module &M, ModuleAnalysisManager &) { return narrowModule(M); }};
}

ModuleStage annotateStage(LinkScope Scope) {
  return {[=](Module &M, ModuleAnalysisManager &) { return annotateModule(M, Scope); }};
}

ModuleStage explainStage(const PipelineOptions &Options) {
  return {[=](Module &M, ModuleAnalysisManager &) {
    explainDevice(M, Options);
    return false;
  }};
}

/// For callees that were not inlined. LLVM's simplification is over by then, so those that changed
/// get a short round of it.
ModuleStage foldAndSimplifyStage(LinkScope Scope) {
  return {[=](Module &M, ModuleAnalysisManager &Analyses) {
    const bool Separated = isDeviceModule(M) && separateOpenCLTwins(M);
    SmallSetVector<Function *, 8> Changed;
    foldModule(M, Scope, [&](Function &F) { Changed.insert(&F); });
    FunctionPassManager Simplify;
    Simplify.addPass(SCCPPass());
    Simplify.addPass(EarlyCSEPass());
    Simplify.addPass(InstCombinePass());
    Simplify.addPass(CorrelatedValuePropagationPass());
    Simplify.addPass(SimplifyCFGPass());
    Simplify.addPass(ADCEPass());
    auto &FunctionAnalyses = Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
    for (Function *F : Changed) {
      FunctionAnalyses.invalidate(*F, PreservedAnalyses::none());
      Simplify.run(*F, FunctionAnalyses);
    }
    return Separated || !Changed.empty();
  }};
}

/// Builds the trial runs from the same PassBuilder as the real one, so that they predict it.
class TrialPipelines {
public:
  TrialPipelines(PassBuilder &Builder, PipelineOptions Options)
      : Builder(Builder), Options(std::move(Options)) {}

  void addAudition(ModulePassManager &Passes, OptimizationLevel Level, bool IsLinkTime) {
    if (IsBuildingTrial)
      return;
    Passes.addPass(ModuleStage{[=, this](Module &M, ModuleAnalysisManager &) {
      auto Optimize = [&] {
        IsBuildingTrial = true;
        runPasses(Builder,
                  IsLinkTime ? Builder.buildLTODefaultPipeline(Level, nullptr)
                             : Builder.buildPerModuleDefaultPipeline(Level),
                  M);
      };
      const RestOfCompile Rest{Optimize,
                               CodeGenOpt::getLevel(static_cast<int>(Level.getSpeedupLevel()))
                                   .value_or(CodeGenOptLevel::Default)};
      const bool Judges = Options.RunTrials && Level != OptimizationLevel::O0;
      return specializeDevice(M, Judges ? &Rest : nullptr, Options);
    }});
  }

  void addExplanation(ModulePassManager &Passes) const {
    if (!IsBuildingTrial)
      Passes.addPass(explainStage(Options));
  }

private:
  PassBuilder &Builder;
  PipelineOptions Options;
  /// Only ever set in a trial's own process.
  bool IsBuildingTrial = false;
};

} // namespace

void addGridfoldPasses(ModulePassManager &Passes, LinkScope Scope) {
  Passes.addPass(validateStage());
  Passes.addPass(foldStage(Scope));
  Passes.addPass(narrowStage());
  Passes.addPass(annotateStage(Scope));
  Passes.addPass(explainStage({Scope, /*RunTrials=*/false, ""}));
}

void registerPassNames(PassBuilder &Builder) {
  Builder.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        const LinkScope Scope =
            Name.consume_back("<whole-program>") ? LinkScope::WholeProgram : LinkScope::Open;
        if (Name == "gridfold")
          addGridfoldPasses(Passes, Scope);
        else if (Name == "gridfold-validate")
          Passes.addPass(validateStage());
        else if (Name == "gridfold-fold")
          Passes.addPass(foldStage(Scope));
        else if (Name == "gridfold-narrow")
          Passes.addPass(narrowStage());
        else if (Name == "gridfold-annotate")
          Passes.addPass(annotateStage(Scope));
        else if (Name == "print<gridfold>")
          Passes.addPass(ModuleStage{[=](Module &M, ModuleAnalysisManager &) {
            printFacts(M, Scope, outs());
            return false;
          }});
        else
          return false;
        return true;
      });
  Builder.registerPipelineParsingCallback(
      [](StringRef Name, FunctionPassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        if (Name == "gridfold-fold-kernel")
          Passes.addPass(FunctionStage(foldKernel));
        return Name == "gridfold-fold-kernel";
      });
}

// Kernels are folded after inlining, while LLVM simplifies them, and callees only once it is known
// that they stay callees. So inlining decisions are LLVM's own, and what happens to one kernel does
// not depend on the bounds of another that shares a helper with it. Attributes come last, since a
// fold can free an input and later passes must not add a use of one.
void registerInDefaultPipelines(PassBuilder &Builder, const PipelineOptions &Options) {
  const auto Trials = std::make_shared<TrialPipelines>(Builder, Options);
  const LinkScope Scope = Options.Scope;
  Builder.registerPipelineStartEPCallback([=](ModulePassManager &Passes, OptimizationLevel Level) {
    Passes.addPass(validateStage());
    Trials->addAudition(Passes, Level, /*IsLinkTime=*/false);
  });
  Builder.registerPeepholeEPCallback([](FunctionPassManager &Passes, OptimizationLevel) {
    Passes.addPass(FunctionStage(abandonIfOversized));
    Passes.addPass(FunctionStage(foldKernel));
  });
  Builder.registerOptimizerEarlyEPCallback(
      [=](ModulePassManager &Passes, OptimizationLevel Level, auto...) {
        if (Level != OptimizationLevel::O0)
          Passes.addPass(foldAndSimplifyStage(Scope));
      });
  Builder.registerOptimizerLastEPCallback(
      [=](ModulePassManager &Passes, OptimizationLevel Level, auto...) {
        if (Level != OptimizationLevel::O0)
          Passes.addPass(narrowStage());
        Passes.addPass(annotateStage(Scope));
        Trials->addExplanation(Passes);
        Passes.addPass(ModuleStage{
            [=](Module &M, ModuleAnalysisManager &) { return specializeHost(M, Options); }});
      });

  // The linker has already made internal whatever nothing else names.
  Builder.registerFullLinkTimeOptimizationEarlyEPCallback(
      [=](ModulePassManager &Passes, OptimizationLevel Level) {
        Passes.addPass(validateStage());
        Trials->addAudition(Passes, Level, /*IsLinkTime=*/true);
        if (Level != OptimizationLevel::O0)
          Passes.addPass(foldStage(LinkScope::Open));
      });
  Builder.registerFullLinkTimeOptimizationLastEPCallback(
      [=](ModulePassManager &Passes, OptimizationLevel Level) {
        if (Level != OptimizationLevel::O0) {
          Passes.addPass(foldAndSimplifyStage(LinkScope::Open));
          Passes.addPass(narrowStage());
        }
        Passes.addPass(annotateStage(LinkScope::Open));
        Trials->addExplanation(Passes);
      });

  if (PassInstrumentationCallbacks *Callbacks = Builder.getPassInstrumentationCallbacks())
    avoidLoweringDefects(*Callbacks);
}

} // namespace gridfold
