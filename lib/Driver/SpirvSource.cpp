#include "SpirvSource.h"

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/AMDGPU/ModuleFile.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Spirv/Spirv.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Variants/Decide.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gridfold {

namespace {

/// Without the libraries, a trial cannot see what a constant argument would do to their results.
bool lacksLibraries(const Module &M) {
  return any_of(M, [](const Function &F) {
    return F.isDeclaration() &&
           (F.getName().starts_with("__ocml_") || F.getName().starts_with("__ockl_"));
  });
}

} // namespace

void SpirvSource::findTrialJob() {
  auto FindIn = [&](const Plan &Jobs) {
    for (const CommandLine &Other : Jobs.Jobs)
      if (TrialJob.empty() && isAmdgcnFrontEnd(Other) && Other.back() == Job.back())
        TrialJob = Other;
  };
  FindIn(P);
  const CommandLine Command =
      withFlags(P.Command, {"--no-offload-arch=all", DefaultArchitectureFlag.str()});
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
  const auto Succeeds = [&](const CommandLine &Command) {
    return Space.run({.Command = Command,
                      .Output = "/dev/null",
                      .Errors = "/dev/null",
                      .Directory = P.Directory}) == 0;
  };
  return Succeeds(Preprocess) &&
         Succeeds(withFlags(Compile, {"-disable-llvm-passes", "-emit-llvm-uselists"}));
}

Error SpirvSource::recoverFacts(const Function &AnyKernel) {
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

Error SpirvSource::read(std::string Output, std::string &Printed) {
  Path = std::move(Output);
  if (Error E =
          (Path == "-"
               ? parseModule(MemoryBuffer::getMemBufferCopy(std::exchange(Printed, "")), Context)
               : readModule(Path, Context))
              .moveInto(M);
      E || kernelsOf(*M).empty())
    return E;
  if (Error E = recoverFacts(*kernelsOf(*M).front()))
    return fileError(Job.back(), std::move(E));
  auto Stated = readModule(trialBitcode(), Context);
  if (!Stated)
    return Stated.takeError();
  copyFacts(**Stated, *M);
  if (lacksLibraries(**Stated))
    WhyNoVariants = Ground::NoTrialLibraries;
  for (const Function *F : kernelsOf(*M))
    if (const Function *Twin = (*Stated)->getFunction(F->getName());
        Twin && Twin->arg_size() == F->arg_size())
      Twins.insert(sourceName(F->getName()));
  return Error::success();
}

CommandLine SpirvSource::trialJob() const {
  return asBitcodeJob(fromBitcode(TrialJob, trialBitcode()), "/dev/null");
}

ModuleDecisions SpirvSource::adopt(ModuleDecisions Decided) const {
  for (const Function *F : kernelsOf(*M))
    if (!WhyNoVariants.empty())
      Decided.Kernels.push_back(
          {sourceName(F->getName()).str(), {}, WhyNoVariants, "", {}, {}, {}});
  erase_if(Decided.Kernels, [&](const KernelDecision &K) { return !Twins.contains(K.Name); });
  Decided.Source = Job.back();
  Decided.Processor = SpirvProcessor;
  return Decided;
}

Error SpirvSource::write(const ModuleDecisions &Agreed, uint64_t UnitTag) {
  addPortableVariants(*M, Agreed, UnitTag);
  if (Error E = kernelsOf(*M).empty() ? Error::success() : encodeFacts(*M))
    return fileError(Job.back(), std::move(E));
  return writeModule(*M, Path, is_contained(Job, "-emit-llvm"));
}

} // namespace gridfold
