#include "Specialize.h"

#include "EarlierJobs.h"
#include "QuietVariants.h"
#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Compat/Host.h"
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Diagnose/Diagnose.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Passes/Exchange.h"
#include "gridfold/Passes/LaunchFaults.h"
#include "gridfold/Passes/Stages.h"
#include "gridfold/Support/ChildProcess.h"
#include "gridfold/Variants/ApplyFacts.h"
#include "gridfold/Variants/Decide.h"
#include "gridfold/Variants/Dispatch.h"
#include "gridfold/Variants/Variant.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace gridfold {
namespace {

/// Set for a device job that runs only for the sake of its decisions.
constexpr StringLiteral DecideOnlyVariable = "GRIDFOLD_DECIDE_ONLY";

/// The linker gives each module the same name, although a command may link one for each source.
constexpr StringLiteral SourceMetadata = "gridfold.source";

std::string sourceOf(const Module &M) {
  const NamedMDNode *Sources = M.getNamedMetadata(SourceMetadata);
  return Sources
             ? cast<MDString>(Sources->getOperand(0)->getOperand(0))->getString().str() + ", linked"
             : M.getSourceFileName();
}

auto faultsOf(Module &M, const LaunchManifest &Hints, const ModuleDecisions &Decided) {
  StringMap<uint64_t> StaticLds;
  for (const KernelDecision &Kernel : Decided.Kernels)
    if (Kernel.After)
      StaticLds[Kernel.Name] = Kernel.After->LdsBytes;
  return findLaunchFaults(M, Hints.Sites, StaticLds);
}

Error noteLaunchFaults(Module &M, const Exchange &Files, ModuleNotes &Notes) {
  const UnitSettings *Unit = Files.unit(M.getSourceFileName());
  if (!Unit)
    return Error::success();
  auto Hints = Files.launches(Unit->Source);
  auto All = Files.decisions(Unit->Source);
  if (Error E = joinErrors(Hints.takeError(), All.takeError()))
    return E;
  for (const ModuleDecisions &Decided : *All)
    if (Decided.Processor == targetOf(M))
      for (auto &[Kernel, Fault] : faultsOf(M, *Hints, Decided))
        Notes.Functions.push_back({Kernel->getName().str(), {std::move(Fault)}});
  return Error::success();
}

void warnOfLaunches(Module &M, const LaunchManifest &Hints, ModuleDecisions &Decided) {
  for (const auto &[Kernel, Fault] : faultsOf(M, Hints, Decided)) {
    const Frame &Place = Fault.Chain.front();
    Decided.Warnings.push_back(formatv("{0}:{1}: warning: kernel '{2}' {3} [gridfold]", Place.File,
                                       Place.Line, Place.Function,
                                       StringRef(Fault.Text).split(' ').second));
  }
}

ModuleDecisions decideIfPossible(Module &M, const RestOfCompile *Rest, const DecisionInput &Input) {
  return Rest ? decide(M, *Rest, Input) : ModuleDecisions();
}

Error decideForLauncher(Module &M, RestOfCompile *Rest, bool IsLink, const Exchange &Files,
                        ArrayRef<ModuleDecisions> Others) {
  const UnitSettings *Unit = Files.unit(M.getSourceFileName());
  LaunchManifest Hints;
  if (Error E = Unit ? Files.launches(Unit->Source).moveInto(Hints) : Error::success())
    return E;

  std::vector<LaunchSite> Given;
  bool HasRecording = false;
  std::vector<std::string> Problems;
  StringMap<std::set<uint64_t>> Slower;
  const std::string &FactsName = Files.settings().FactsName;
  if (Unit && !FactsName.empty()) {
    auto Known = readFacts(Files.settings().FactsCopy);
    if (!Known)
      return Known.takeError();
    Given = hintsFrom(*Known, M, Problems);
    HasRecording = any_of(make_second_range(Known->Kernels), [](const KernelFacts &Kernel) {
      return any_of(Kernel.Launches, [](const LaunchFact &L) { return L.Count != 0; });
    });
    Slower = slowerVariants(*Known, M);
    for (LaunchSite &Site : Given)
      Site.File = FactsName;
    append_range(Hints.Sites, Given);
  }

  ModuleDecisions Decided = decideIfPossible(
      M, Rest,
      {Unit ? &Hints : nullptr, IsLink || (Unit && Unit->Architectures > 1),
       !IsLink && Files.settings().LinkFollows, IsLink, Others, Files.settings().IsPortable,
       Files.settings().MinGain, HasRecording ? &Given : nullptr,
       [&](StringRef Kernel, uint64_t Slot) { return Slower.lookup(Kernel).contains(Slot); },
       Files.settings().GraphsAreFixed});
  Decided.Source = sourceOf(M);
  Decided.Processor = targetOf(M);
  Decided.GivenSites = std::move(Given);
  warnOfLaunches(M, Hints, Decided);
  for (const std::string &Problem : Problems)
    Decided.Warnings.push_back(("gridfold: warning: " + Twine(FactsName) + ": " + Problem).str());
  return Files.putDecisions(Decided);
}

Error specializeForLauncher(Module &M, RestOfCompile *Rest, bool IsLink, const Exchange &Files) {
  auto Filter = KernelFilter::create(Files.settings().Only, Files.settings().Skip);
  if (!Filter)
    return Filter.takeError();
  for (Function *F : kernelsOf(M))
    if (!Filter->allows(F->getName()))
      F->addFnAttr(attr::Skip);

  // The linker is not given the compiler's flags.
  if (Rest)
    Rest->FusesFreely = Files.settings().FusesFreely && !IsLink;
  const UnitSettings *Unit = Files.unit(M.getSourceFileName());
  std::vector<ModuleDecisions> All;
  auto Load = [&] { return Files.decisions(sourceOf(M)).moveInto(All); };
  auto Own = [&] {
    return find_if(All, [&](const ModuleDecisions &D) { return D.Processor == targetOf(M); });
  };
  // This job may have run once already, for the host's or another architecture's sake.
  if (Error E = Unit ? Load() : Error::success())
    return E;
  if (Own() == All.end())
    if (Error E = decideForLauncher(M, Rest, IsLink, Files, All))
      return E;
  if (sys::Process::GetEnv(DecideOnlyVariable))
    sys::Process::Exit(0, /*NoCleanup=*/true);
  if (Error E = Load())
    return E;

  // Which variants launches can take depends on every architecture. A job that fails here says why
  // when the driver runs it.
  for (const std::vector<std::string> &Job : Unit ? Unit->TrialJobs : UnitSettings().TrialJobs) {
    if (All.size() == Unit->Architectures)
      break;
    runProgram({Job, {{DecideOnlyVariable.str(), "1"}}, "/dev/null", "/dev/null"});
    if (Error E = Load())
      return E;
  }
  assert(Own() != All.end() && "this job's decisions were just written");
  const bool IsComplete = Unit && All.size() == Unit->Architectures;
  const bool LinkFollows = !IsLink && Files.settings().LinkFollows;
  if (Rest)
    applyDecisions(M, IsComplete ? withOnly(agreeOnRoutes(All), *Own()) : *Own(), *Rest,
                   Unit ? Unit->Tag : 0, LinkFollows);
  if (LinkFollows && Unit && Unit->Tag == 0)
    M.getOrInsertNamedMetadata(SourceMetadata)
        ->addOperand(MDNode::get(M.getContext(), MDString::get(M.getContext(), Unit->Source)));
  return Error::success();
}

/// An error fails the compile, which the launcher then repeats without us.
void withExchange(Module &M, const PipelineOptions &Options,
                  function_ref<Error(const Exchange &)> Work) {
  if (Options.ExchangeDirectory.empty())
    return;
  auto Files = Exchange::open(Options.ExchangeDirectory);
  const std::string Failure = toString(Files ? Work(*Files) : Files.takeError());
  if (Failure.empty())
    return;
  if (Files)
    Files->putFailure(Failure);
  M.getContext().emitError("gridfold: " + Failure);
}

} // namespace

bool specializeDevice(Module &M, RestOfCompile *Rest, bool IsLink, const PipelineOptions &Options) {
  if (kernelsOf(M).empty())
    return false;
  quietVariants(M.getContext());
  withExchange(M, Options, [&](const Exchange &Files) {
    return specializeForLauncher(M, Rest, IsLink, Files);
  });
  if (Options.ExchangeDirectory.empty()) {
    const ModuleDecisions Decided = decideIfPossible(M, Rest, {.IsLink = IsLink});
    if (!Decided.Failure.empty())
      compat::warn(M.getContext(),
                   "gridfold leaves every kernel alone, because a trial compile failed: " +
                       StringRef(Decided.Failure).split('\n').first);
    if (Rest)
      applyDecisions(M, Decided, *Rest);
  }
  return true;
}

bool startHost(Module &M, const PipelineOptions &Options) {
  withExchange(M, Options, [&](const Exchange &Files) { return runEarlierJobs(M, Files); });
  return !Options.ExchangeDirectory.empty();
}

bool specializeHost(Module &M, const PipelineOptions &Options) {
  bool Changed = false;
  withExchange(M, Options, [&](const Exchange &Files) -> Error {
    const UnitSettings *Unit = Files.unit(M.getSourceFileName());
    if (!Unit || !compat::isSupportedHost(compat::tripleOf(M)))
      return Error::success();
    auto Decided = Files.decisions(Unit->Source);
    // A name that one architecture lacks must never be registered.
    Changed = Decided && Decided->size() == Unit->Architectures &&
              addGuards(M, *Decided, {Unit->Tag, Files.settings().GraphsAreFixed});
    return Decided.takeError();
  });
  return Changed;
}

void explainDevice(Module &M, const PipelineOptions &Options) {
  if (kernelsOf(M).empty())
    return;
  const DeviceModule Device(M, Options.Scope);
  remarkOnKernels(Device);
  withExchange(M, Options, [&](const Exchange &Files) {
    if (!Files.settings().WantsNotes)
      return Error(Error::success());
    ModuleNotes Notes = explainModule(Device, isKernel);
    Notes.Source = sourceOf(M);
    addMemoryNotes(Device, Notes);
    if (Error E = noteLaunchFaults(M, Files, Notes))
      return E;
    return Files.putNotes(Notes);
  });
}

} // namespace gridfold
