#include "gridfold/Passes/Pipeline.h"

#include "Jobs.h"
#include "LinkerOptions.h"
#include "LoweringDefects.h"
#include "WidenCopies.h"
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Compat/Passes.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Passes/Stages.h"
#include "gridfold/Transform/CallTree.h"
#include "gridfold/Transform/StridedLoops.h"
#include "gridfold/Transform/Veil.h"
#include "gridfold/Variants/Decide.h"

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

/// Where in which pipeline a stage stands.
struct Setting {
  PipelineOptions Options;
  const PassBuilder *Builder = nullptr;
  OptimizationLevel Level = OptimizationLevel::O0;
  bool IsLink = false;
  std::shared_ptr<DeviceJob> Job = std::make_shared<DeviceJob>();

  /// The kernels go through LLVM's pipeline untouched, and copies are grown from them at its end.
  bool grows() const { return Options.RunTrials && Level != OptimizationLevel::O0; }
  ModuleFacts &facts(Module &M, ModuleAnalysisManager &Analyses) const {
    return ModuleFactsAnalysis::get(M, Analyses, Options.Scope);
  }
};

/// For callees that were not inlined. LLVM's simplification is over by then, so those that changed
/// get a short round of it.
bool foldAndSimplify(Module &M, ModuleAnalysisManager &Analyses, const Setting &S) {
  const bool Separated = separateOpenCLTwins(M);
  if (Separated)
    S.facts(M, Analyses).forget();
  SmallSetVector<Function *, 8> Changed;
  foldModule(S.facts(M, Analyses), [&](Function &F) { Changed.insert(&F); });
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
}

bool decideOnVariants(Module &M, ModuleAnalysisManager &Analyses, const Setting &S) {
  std::optional<RestOfCompile> Rest;
  // The back end gives the machine's processor to a function that names none.
  if (const TargetMachine *Machine = S.Builder ? compat::machineOf(*S.Builder) : nullptr;
      Machine && S.grows() && !canRunTrials(M) && !Machine->getTargetCPU().starts_with("generic") &&
      !Machine->getTargetCPU().empty())
    for (Function &F : M)
      if (!F.isDeclaration() && cpuOf(F).empty())
        F.addFnAttr(TargetCpuAttr, Machine->getTargetCPU());
  if (S.grows() && canRunTrials(M))
    Rest = restOfCompile(M, S.Level, S.Options, S.Builder);
  if (Rest && S.IsLink)
    Rest->ForgetsUseOrder = linkerMakesPartitions();
  S.Job->specialize(M, Rest, S.IsLink, S.Options);
  if (S.grows() && !Rest && S.Options.ExchangeSocket.empty()) {
    compat::warn(M.getContext(), "gridfold cannot test its rewrites in trials: " + NoProcessor);
    keepApproximations(M);
    foldAndSimplify(M, Analyses, S);
  }
  return true;
}

bool forEachFunction(Module &M, bool (*Change)(Function &)) {
  return count_if(M, [&](Function &F) { return !F.isDeclaration() && Change(F); }) != 0;
}

struct Stage {
  /// For `-passes`, `-print-after` and the like.
  StringLiteral Name;
  /// Returns whether it changed the module.
  bool (*Run)(Module &, ModuleAnalysisManager &, const Setting &);
  /// Without it the program could be wrong, so `-opt-bisect-limit` must not skip it.
  bool IsRequired = false;
  bool IsForHost = false;
};

// clang-format off
constexpr Stage Validate{"gridfold-validate",
    [](Module &M, auto &, auto &) { return validateModule(M); }, true};
constexpr Stage Approximations{"gridfold-approximations",
    [](Module &M, auto &, auto &) { return keepApproximations(M); }, true};
constexpr Stage Variants{"gridfold-variants", decideOnVariants, true};
constexpr Stage Fold{"gridfold-fold",
    [](Module &M, auto &Analyses, auto &S) { return foldModule(S.facts(M, Analyses)); }};
constexpr Stage FoldCallees{"gridfold-fold-callees", foldAndSimplify};
constexpr Stage Widen{"gridfold-widen",
    [](Module &M, auto &Analyses, auto &) { return widenCopies(M, Analyses); }, true};
constexpr Stage Narrow{"gridfold-narrow",
    [](Module &M, auto &, auto &) { return narrowModule(M); }};
constexpr Stage Unveil{"gridfold-unveil",
    [](Module &M, auto &, auto &) { return forEachFunction(M, liftVeils); }, true};
constexpr Stage Faults{"gridfold-avoid-faults",
    [](Module &M, auto &Analyses, auto &S) { return avoidFaults(S.facts(M, Analyses)); }, true};
constexpr Stage Stubs{"gridfold-stubs",
    [](Module &M, auto &, auto &) { return canRunTrials(M) && prepareLink(M); }, true};
constexpr Stage Annotate{"gridfold-annotate",
    [](Module &M, auto &Analyses, auto &S) {
      return !isLeftToLink(M) && annotateModule(S.facts(M, Analyses)); }};
constexpr Stage Explain{"gridfold-explain",
    [](Module &M, auto &, auto &S) { return S.Job->explain(M, S.Options), false; }, true};
constexpr Stage HandOver{"gridfold-hand-over",
    [](Module &M, auto &, auto &S) { return S.Job->handOver(M, S.Options), true; }, true};
constexpr Stage Print{"print<gridfold>",
    [](Module &M, auto &, auto &S) { return printFacts(M, S.Options.Scope, outs()), false; }, true};
constexpr Stage Launches{"gridfold-launches",
    [](Module &M, auto &, auto &S) { return shareLaunches(M, S.Options); }, true, true};
constexpr Stage Guards{"gridfold-guards",
    [](Module &M, auto &, auto &S) { return guardLaunches(M, S.Options); }, true, true};
// clang-format on

PreservedAnalyses preservedUnless(bool Changed) {
  return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
}

template <const Stage &Which> struct StagePass : compat::PassBase<StagePass<Which>> {
  Setting S;
  static StringRef name() { return Which.Name; }
  static bool isRequired() { return Which.IsRequired; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) const {
    return preservedUnless(isDeviceModule(M) != Which.IsForHost && Which.Run(M, Analyses, S));
  }
};

struct FoldKernelPass : compat::PassBase<FoldKernelPass> {
  static StringRef name() { return "gridfold-fold-kernel"; }
  static PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    return preservedUnless(abandonIfOversized(F) || foldKernel(F));
  }
};

struct FoldVeiledPass : compat::PassBase<FoldVeiledPass> {
  static StringRef name() { return "gridfold-fold-veiled"; }
  static PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    return foldVeiled(F) ? PreservedAnalyses::allInSet<CFGAnalyses>() : PreservedAnalyses::all();
  }
};

struct StridedLoopsPass : compat::PassBase<StridedLoopsPass> {
  static StringRef name() { return "gridfold-strided-loops"; }
  static PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    return preservedUnless(isVariantName(F.getName()) && keepStridedLoopsScalar(F, Analyses));
  }
};

template <typename Pass> void registerFunctionPass(PassBuilder &Builder) {
  Builder.registerPipelineParsingCallback(
      [](StringRef Name, FunctionPassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        if (Name == Pass::name())
          Passes.addPass(Pass());
        return Name == Pass::name();
      });
  if (PassInstrumentationCallbacks *Callbacks = Builder.getPassInstrumentationCallbacks())
    Callbacks->addClassToPassName(Pass::name(), Pass::name());
}

template <const Stage &...List> struct Stages {
  static void add(ModulePassManager &Passes, const Setting &S) {
    (Passes.addPass(StagePass<List>{{}, S}), ...);
  }
  static bool addNamed(StringRef Name, ModulePassManager &Passes, const Setting &S) {
    return ((Name == List.Name && (Stages<List>::add(Passes, S), true)) || ...);
  }
  static void registerNames(PassInstrumentationCallbacks &Callbacks) {
    (Callbacks.addClassToPassName(List.Name, List.Name), ...);
  }
};
using AllStages =
    Stages<Validate, Approximations, Variants, Fold, FoldCallees, Widen, Unveil, Narrow, Faults,
           Stubs, Annotate, Explain, HandOver, Print, Launches, Guards>;

Setting settingFor(LinkScope Scope) {
  PipelineOptions Options;
  Options.Scope = Scope;
  return {Options};
}

// Kernels are folded after inlining, while LLVM simplifies them, and callees only once it is known
// that they stay callees. So inlining decisions are LLVM's own, and what happens to one kernel does
// not depend on the bounds of another that shares a helper with it.
void registerFolds(PassBuilder &Builder, const Setting &S) {
  Builder.registerPeepholeEPCallback(
      [](FunctionPassManager &Passes, OptimizationLevel) { Passes.addPass(FoldKernelPass()); });
  Builder.registerOptimizerEarlyEPCallback(
      [S](ModulePassManager &Passes, OptimizationLevel Level, auto...) {
        if (Level != OptimizationLevel::O0)
          Stages<FoldCallees>::add(Passes, S);
      });
}

void optimizeCopies(Module &M, TargetMachine &Machine, const Setting &S) {
  PipelineTuningOptions Tuning;
  Tuning.LoopVectorization = S.Level != OptimizationLevel::O1;
  // A packed subtraction gives a NaN another sign than a plain one does.
  Tuning.SLPVectorization = false;
  PassInstrumentationCallbacks Own;
  PassInstrumentationCallbacks *Outer =
      S.Builder ? S.Builder->getPassInstrumentationCallbacks() : nullptr;
  PassBuilder Builder = compat::passBuilder(M.getContext(), &Machine, Tuning, Outer ? Outer : &Own);
  // The passes that tidy up after unrolling are the slow ones, and could not save such a copy.
  Builder.getPassInstrumentationCallbacks()->registerShouldRunOptionalPassCallback(
      [](StringRef Pass, const auto &IR) {
        const Function *F = compat::functionIn(IR);
        return !F || Pass == FoldKernelPass::name() || !isOversized(*F, /*Times=*/3);
      });
  registerFolds(Builder, S);
  Builder.registerPeepholeEPCallback(
      [](FunctionPassManager &Passes, OptimizationLevel) { Passes.addPass(FoldVeiledPass()); });
  Builder.registerVectorizerStartEPCallback(
      [](FunctionPassManager &Passes, OptimizationLevel) { Passes.addPass(StridedLoopsPass()); });
  ModulePassManager Passes;
  Stages<Fold>::add(Passes, S);
  Passes.addPass(createModuleToFunctionPassAdaptor(FoldVeiledPass()));
  Stages<Widen>::add(Passes, S);
  Passes.addPass(Builder.buildPerModuleDefaultPipeline(S.Level));
  Stages<Unveil, Narrow, Faults>::add(Passes, S);
  runPasses(Builder, std::move(Passes), M);
}

} // namespace

bool canRunTrials(Module &M) {
  const DeviceModule Device(M);
  return all_of(kernelsOf(M), [&](const Function *F) { return Device.processor(*F).IsKnown; });
}

RestOfCompile restOfCompile(const Module &M, OptimizationLevel Level,
                            const PipelineOptions &Options, const PassBuilder *Builder) {
  std::shared_ptr<TargetMachine> Machine(Builder ? compat::machineOf(*Builder) : nullptr,
                                         [](TargetMachine *) {});
  // That of `opt` is not meant to generate code.
  if (!Machine || Machine->getTargetCPU() != StringRef(targetOf(M)).split(':').first ||
      Machine->getOptLevel() == CodeGenOptLevel::None)
    Machine = createTargetMachine(M, compat::codeGenLevel(Level));
  // Copies have no callers but each other, and everything else is only declared beside them.
  const Setting Apart{{}, Builder, Level};
  return {[=](Module &Copies) { optimizeCopies(Copies, *Machine, Apart); },
          [Scope = Options.Scope](Module &Whole) { annotateModule(Whole, Scope); }, Machine,
          Options.TrialDeadline, Options.Promised};
}

void addGridfoldPasses(ModulePassManager &Passes, LinkScope Scope) {
  Stages<Validate, Approximations, Fold, Narrow, Faults, Annotate, Explain>::add(Passes,
                                                                                 settingFor(Scope));
}

void registerPassNames(PassBuilder &Builder) {
  Builder.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        const LinkScope Scope =
            Name.consume_back("<whole-program>") ? LinkScope::WholeProgram : LinkScope::Open;
        if (Name == "gridfold")
          addGridfoldPasses(Passes, Scope);
        return Name == "gridfold" || AllStages::addNamed(Name, Passes, settingFor(Scope));
      });
  registerFunctionPass<FoldKernelPass>(Builder);
  registerFunctionPass<FoldVeiledPass>(Builder);
  registerFunctionPass<StridedLoopsPass>(Builder);
  if (PassInstrumentationCallbacks *Callbacks = Builder.getPassInstrumentationCallbacks())
    AllStages::registerNames(*Callbacks);
}

// Attributes come last, since a fold can free an input and later passes must not add a use of one.
void registerInDefaultPipelines(PassBuilder &Builder, const PipelineOptions &Options) {
  const Setting Compile{Options, &Builder};
  Setting Link = Compile;
  Link.IsLink = true;
  // The linker has already made internal whatever nothing else names.
  Link.Options.Scope = LinkScope::Open;

  auto Start = [](Setting S) {
    return [S](ModulePassManager &Passes, OptimizationLevel Level) mutable {
      S.Level = Level;
      Stages<Validate>::add(Passes, S);
      if (!S.grows())
        Stages<Variants, Approximations>::add(Passes, S);
      if (!S.IsLink)
        Stages<Launches>::add(Passes, S);
      else if (S.grows())
        Stages<Stubs>::add(Passes, S);
      else if (Level != OptimizationLevel::O0)
        Stages<Fold>::add(Passes, S);
    };
  };
  auto End = [](Setting S) {
    return [S](ModulePassManager &Passes, OptimizationLevel Level, auto...) mutable {
      S.Level = Level;
      if (S.grows()) {
        Stages<Variants>::add(Passes, S);
      } else if (Level != OptimizationLevel::O0) {
        if (S.IsLink)
          Stages<FoldCallees>::add(Passes, S);
        Stages<Narrow, Faults>::add(Passes, S);
      }
      Stages<Annotate, Explain>::add(Passes, S);
      if (!S.IsLink)
        Stages<Guards>::add(Passes, S);
    };
  };
  Builder.registerPipelineStartEPCallback(Start(Compile));
  if (!Options.RunTrials)
    registerFolds(Builder, Compile);
  Builder.registerOptimizerLastEPCallback(End(Compile));
  // A callback that is registered while the pipeline is being built comes after all others.
  if (!Options.ExchangeSocket.empty())
    Builder.registerPipelineStartEPCallback([Compile, &Builder](auto &&...) {
      Builder.registerOptimizerLastEPCallback([Compile](ModulePassManager &Passes, auto...) {
        Stages<HandOver>::add(Passes, Compile);
      });
    });
  Builder.registerFullLinkTimeOptimizationEarlyEPCallback(Start(Link));
  Builder.registerFullLinkTimeOptimizationLastEPCallback(End(Link));

  if (PassInstrumentationCallbacks *Callbacks = Builder.getPassInstrumentationCallbacks())
    avoidLoweringDefects(*Callbacks);
}

} // namespace gridfold
