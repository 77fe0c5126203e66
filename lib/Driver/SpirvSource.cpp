#include "gridfold/Driver/SpirvSource.h"

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/AMDGPU/ModuleFile.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Spirv/Spirv.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "gridfold/Variants/Decide.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace gridfold {

namespace {

constexpr StringLiteral SpirvProcessor = "amdgcnspirv";

/// Without the libraries, a trial cannot see what a constant argument would do to their results.
bool lacksLibraries(const Module &M) {
  return any_of(M, [](const Function &F) {
    return F.isDeclaration() &&
           (F.getName().starts_with("__ocml_") || F.getName().starts_with("__ockl_"));
  });
}

} // namespace

bool SpirvSource::succeeds(CommandLine Command, const std::string &ExchangeDirectory) {
  return Space.run({std::move(Command),
                    {{ExchangeVariable.str(), ExchangeDirectory}},
                    "/dev/null",
                    "/dev/null"}) == 0;
}

void SpirvSource::findTrialJob() {
  auto FindIn = [&](const Plan &Jobs) {
    for (const CommandLine &Other : Jobs.Jobs)
      if (TrialJob.empty() && isAmdgcnFrontEnd(Other) && Other.back() == Job.back())
        TrialJob = Other;
  };
  FindIn(P);
  const CommandLine Command =
      withFlags(Options.Command, {"--no-offload-arch=all", DefaultArchitectureFlag.str()});
  if (TrialJob.empty())
    FindIn(askDriver(Command, Space));
  if (TrialJob.empty())
    FindIn(askDriver(withFlags(Command, {"-nogpulib"}), Space));
  // The names of file-local kernels depend on this.
  for (const std::string &Word : Job)
    if (Word.starts_with("-cuid="))
      std::ranges::replace_if(
          TrialJob, [](StringRef Own) { return Own.starts_with("-cuid="); }, Word);
}

bool SpirvSource::compileForTrial(ArrayRef<std::string> Macros, ArrayRef<std::string> Features) {
  const std::string Text = Space.path("trial.hipi");
  CommandLine Preprocess = withFlags(asBitcodeJob(Job, Text), Macros);
  std::ranges::replace(Preprocess, std::string("-emit-llvm-bc"), std::string("-E"));
  CommandLine Compile = withoutOptions(TrialJob, {"-include", "-imacros", "-include-pch"});
  Compile.back() = Text;
  replaceValue(Compile, "-x", "hip-cpp-output");
  Compile = withFlags(asBitcodeJob(Compile, trialBitcode()), Features);
  return succeeds(std::move(Preprocess)) &&
         succeeds(withFlags(Compile, {"-disable-llvm-passes", "-emit-llvm-uselists"}));
}

Error SpirvSource::recoverFacts(const Function &AnyKernel, Refusal &WhyNoVariants) {
  findTrialJob();
  // Clang ignores the bare attribute on both targets. The macro fails only if the name is also a
  // function's.
  const std::string BareBound = "-Dlaunch_bounds(n,...)=amdgpu_flat_work_group_size(1,n)";
  if (!TrialJob.empty() && (compileForTrial(BareBound, {}) || compileForTrial({}, {})))
    return Error::success();

  WhyNoVariants = Ground::NoTrialProcessor;
  CommandLine Features;
  for (StringRef Feature :
       split(AnyKernel.getFnAttribute(TargetFeaturesAttr).getValueAsString(), ','))
    if (!Feature.empty() && !Feature.contains("wavefrontsize"))
      append_values(Features, "-target-feature", Feature.str());
  if (!TrialJob.empty() && (compileForTrial(BareBound, Features) || compileForTrial({}, Features)))
    return Error::success();
  return makeError("its launch facts cannot be recovered for SPIR-V");
}

/// The trial job has an exchange of its own, since a real architecture may have the same name.
Expected<ModuleDecisions> SpirvSource::decide(StringRef TrialSource, const Exchange &Files) {
  const UnitSettings &Unit = *Files.unit(Job.back());
  SmallString<128> Directory;
  if (std::error_code EC = sys::fs::createUniqueDirectory(Space.path("trial"), Directory))
    return errorCodeToError(EC);
  ExchangeSettings Settings = Files.settings();
  Settings.Units = {{TrialSource.str(), Unit.Architectures, Unit.Tag}};
  Settings.IsPortable = true;
  auto Own = Exchange::create(Directory.str().str(), Settings);
  if (!Own)
    return Own.takeError();
  auto Launches = Files.launches(Unit.Source);
  if (Error E = Launches ? Own->putLaunches(TrialSource, *Launches) : Launches.takeError())
    return E;
  if (!succeeds(withFlags(asBitcodeJob(fromBitcode(TrialJob, trialBitcode()), "/dev/null"),
                          {"-fpass-plugin=" + Options.Plugin}),
                Directory.str().str()))
    return makeError(PluginFailure);
  auto Decided = Own->decisions(TrialSource);
  if (!Decided)
    return Decided.takeError();
  return Decided->empty() ? ModuleDecisions() : Decided->front();
}

Error SpirvSource::addFactsAndVariants(const std::string &Path, const Exchange &Files) {
  LLVMContext Context;
  auto M = readModule(Path, Context);
  if (!M)
    return M.takeError();
  if (kernelsOf(**M).empty())
    return Error::success();
  Refusal WhyNoVariants;
  if (Error E = recoverFacts(*kernelsOf(**M).front(), WhyNoVariants))
    return fileError(Job.back(), std::move(E));
  auto Stated = readModule(trialBitcode(), Context);
  if (!Stated)
    return Stated.takeError();
  copyFacts(**Stated, **M);
  if (lacksLibraries(**Stated))
    WhyNoVariants = Ground::NoTrialLibraries;

  ModuleDecisions Decided;
  if (WhyNoVariants.empty() && Files.unit(Job.back()))
    if (Error E = decide((*Stated)->getSourceFileName(), Files).moveInto(Decided))
      return E;
  StringSet<> Present;
  for (const Function *F : kernelsOf(**M)) {
    // A guard names arguments by position, so the two targets must pass them alike.
    if (const Function *Twin = (*Stated)->getFunction(F->getName());
        Twin && Twin->arg_size() == F->arg_size())
      Present.insert(sourceName(F->getName()));
    if (!WhyNoVariants.empty())
      Decided.Kernels.push_back(
          {sourceName(F->getName()).str(), {}, WhyNoVariants, "", {}, {}, {}});
  }
  erase_if(Decided.Kernels, [&](const KernelDecision &K) { return !Present.contains(K.Name); });
  for (KernelDecision &Kernel : Decided.Kernels) {
    for (VariantDecision &Variant : Kernel.Variants) {
      // No link of ours follows, and the trial's occupancy says nothing of the GPU that will run
      // it.
      const bool IsDeferred = Variant.Status == VariantDecision::Deferred;
      if (!IsDeferred && (Variant.Status != VariantDecision::Pays || !Kernel.MayWait))
        continue;
      Variant.Status = VariantDecision::Declined;
      Variant.Why = IsDeferred ? Ground::CallsOutside : Ground::MayWaitAnywhere;
    }
  }
  Decided.Source = Job.back();
  Decided.Processor = SpirvProcessor;
  const UnitSettings *Unit = Files.unit(Job.back());
  const bool IsAlone = Unit && Unit->Architectures == 1;
  addPortableVariants(**M, IsAlone ? withOnly(agreeOnRoutes(Decided), Decided) : Decided,
                      Unit ? Unit->Tag : 0);
  if (Error E = encodeFacts(**M))
    return fileError(Job.back(), std::move(E));
  return joinErrors(Files.putDecisions(Decided),
                    writeModule(**M, Path, is_contained(Job, "-emit-llvm")));
}

} // namespace gridfold
