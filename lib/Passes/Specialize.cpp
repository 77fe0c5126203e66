#include "Specialize.h"

#include "Audition.h"
#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Compat/Host.h"
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Diagnose/Diagnose.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Passes/Exchange.h"
#include "gridfold/Variants/ApplyFacts.h"
#include "gridfold/Variants/Dispatch.h"
#include "gridfold/Variants/Variant.h"
#include "gridfold/Variants/VariantPlan.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {
namespace {

std::vector<std::string> boundWarnings(Module &M, const LaunchManifest &Hints) {
  const DeviceModule Device(M);
  StringMap<LaunchBounds> Declared;
  for (const Function *F : kernelsOf(M))
    Declared[sourceName(F->getName())] = declaredBounds(*F, Device);
  std::vector<std::string> Warnings;
  for (const LaunchSite &Site : Hints.Sites)
    if (const std::string What = describeViolation(Site, Declared.lookup(Site.Kernel));
        !What.empty())
      Warnings.push_back(formatv("{0}:{1}: warning: kernel '{2}' is launched with {3} [gridfold]",
                                 Site.File, Site.Line, functionName(Site.Kernel), What));
  return Warnings;
}

bool canJudge(Module &M, const RestOfCompile *Rest) {
  const DeviceModule Device(M);
  return Rest &&
         all_of(kernelsOf(M), [&](const Function *F) { return Device.processor(*F).IsKnown; });
}

Error decideWithLauncher(Module &M, const RestOfCompile *Rest, const Exchange &Files) {
  auto Filter = KernelFilter::create(Files.settings().Only, Files.settings().Skip);
  if (!Filter)
    return Filter.takeError();
  for (Function *F : kernelsOf(M))
    if (!Filter->allows(F->getName()))
      F->addFnAttr(attr::Skip);

  const StringRef Source = M.getSourceFileName();
  const std::string Target = targetOf(M);
  const UnitSettings *Unit = Files.unit(Source);
  LaunchManifest Hints;
  if (Unit) {
    // Where the host is compiled first, the launcher has had this job run once already.
    auto Earlier = Files.decisions(Source);
    if (!Earlier)
      return Earlier.takeError();
    for (const ModuleDecisions &Decided : *Earlier) {
      if (Decided.Processor == Target) {
        applyDecisions(M, Decided, Unit->Tag);
        return Error::success();
      }
    }
    if (Error E = Files.launches(Source).moveInto(Hints))
      return E;
  }

  std::vector<LaunchSite> Given;
  std::vector<std::string> Problems;
  if (const std::string &Name = Files.settings().FactsName; Unit && !Name.empty()) {
    auto Known = readFacts(Files.settings().FactsCopy);
    if (!Known)
      return Known.takeError();
    Given = hintsFrom(*Known, M, Problems);
    append_range(Hints.Sites, Given);
  }

  ModuleDecisions Decided;
  if (canJudge(M, Rest))
    Decided = audition(M, *Rest, {Hints, Unit && Unit->Architectures > 1});
  Decided.Source = Source;
  Decided.Processor = Target;
  Decided.GivenSites = std::move(Given);
  for (LaunchSite &Site : Decided.GivenSites)
    Site.File = Files.settings().FactsName;
  Decided.Warnings = boundWarnings(M, Hints);
  for (const std::string &Problem : Problems)
    Decided.Warnings.push_back("gridfold: warning: " + Files.settings().FactsName + ": " + Problem);
  applyDecisions(M, Decided, Unit ? Unit->Tag : 0);
  return Files.putDecisions(Decided);
}

/// An error fails the compile, which the launcher then repeats without us.
void report(Module &M, Error E) {
  if (E)
    M.getContext().emitError("gridfold: " + toString(std::move(E)));
}

} // namespace

bool specializeDevice(Module &M, const RestOfCompile *Rest, const PipelineOptions &Options) {
  if (!isDeviceModule(M) || kernelsOf(M).empty())
    return false;
  if (!Options.ExchangeDirectory.empty()) {
    auto Files = Exchange::open(Options.ExchangeDirectory);
    report(M, Files ? decideWithLauncher(M, Rest, *Files) : Files.takeError());
  } else if (canJudge(M, Rest)) {
    applyDecisions(M, audition(M, *Rest, {LaunchManifest()}), 0);
  }
  return true;
}

bool specializeHost(Module &M, const PipelineOptions &Options) {
  if (!compat::isSupportedHost(compat::tripleOf(M)) || Options.ExchangeDirectory.empty())
    return false;
  auto Files = Exchange::open(Options.ExchangeDirectory);
  const UnitSettings *Unit = Files ? Files->unit(M.getSourceFileName()) : nullptr;
  report(M, Files.takeError());
  if (!Unit)
    return false;
  auto Decided = Files->decisions(Unit->Source);
  // A name that one architecture lacks must never be registered.
  const bool IsComplete = Decided && Decided->size() == Unit->Architectures;
  report(M, Decided.takeError());
  return IsComplete && addGuards(M, agreeOnRoutes(*Decided), Unit->Tag);
}

void explainDevice(Module &M, const PipelineOptions &Options) {
  if (!isDeviceModule(M) || kernelsOf(M).empty())
    return;
  const DeviceModule Device(M, Options.Scope);
  remarkOnKernels(Device);
  if (Options.ExchangeDirectory.empty())
    return;
  auto Files = Exchange::open(Options.ExchangeDirectory);
  if (!Files)
    report(M, Files.takeError());
  else if (Files->settings().WantsNotes)
    report(M, Files->putNotes(explainModule(Device, isKernel)));
}

} // namespace gridfold
