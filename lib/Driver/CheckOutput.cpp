#include "CheckOutput.h"

#include "SpirvSource.h"

#include "gridfold/AMDGPU/CodeObject.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Variants/Choice.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace gridfold {
namespace {

/// What no later job turns into another file. The others may still exist, with the same kernels.
std::vector<StringRef> finalOutputs(const Plan &P) {
  std::vector<StringRef> Paths;
  for (const CommandLine &Job : P.Jobs) {
    const std::vector<StringRef> Written = outputsOf(Job);
    if (Written.empty())
      continue;
    for (StringRef Word : Job) {
      Word.consume_front("-input=");
      erase(Paths, Word);
    }
    append_range(Paths, Written);
  }
  return Paths;
}

class Output {
public:
  /// Bitcode and text have no figures.
  explicit Output(const Plan &P) {
    for (const StringRef Given : finalOutputs(P))
      if (const std::string Path = P.resolve(Given); sys::fs::is_regular_file(Path))
        if (auto Kernels = expectedToOptional(readKernels(Path))) {
          HasCode = true;
          for (KernelFigures &K : *Kernels)
            ByName[withoutUnitTag(K.Name) + K.Processor].push_back(std::move(K));
        }
  }
  bool HasCode = false;

  bool has(StringRef Symbol, StringRef Processor) const {
    return ByName.contains(withoutUnitTag(Symbol) + Processor.str());
  }

  /// Nothing if the output lacks it, or has several of its name of which none is as predicted.
  std::optional<KernelFigures> find(const KernelFigures &Predicted, StringRef Processor) const {
    const auto Found = ByName.lookup(withoutUnitTag(Predicted.Name) + Processor.str());
    for (KernelFigures K : Found) {
      K = atBlockSize(K, Predicted.BlockSize);
      K.Name = Predicted.Name;
      // Only a trial sees the loops.
      K.WeightedInstructions = Predicted.WeightedInstructions;
      K.Cost = Predicted.Cost;
      K.ShortCost = Predicted.ShortCost;
      K.NullCost = Predicted.NullCost;
      K.IdleCost = Predicted.IdleCost;
      K.LargeCosts = Predicted.LargeCosts;
      if (K == Predicted || Found.size() == 1)
        return K;
    }
    return std::nullopt;
  }

private:
  StringMap<std::vector<KernelFigures>> ByName;
};

/// \p IsPredictable is false if the link optimised the code once more, which the trial of the stock
/// kernel did not. Then only the kernels in the output can be compared.
Refusal check(KernelDecision &Kernel, StringRef Processor, bool IsPredictable,
              const Output &Built) {
  if (IsPredictable && Built.HasCode && Kernel.After && Processor != SpirvProcessor &&
      !Built.has(Kernel.After->Name, Processor))
    return Ground::Missing;
  KernelDecision Read = Kernel;
  Read.After = Kernel.After ? Built.find(*Kernel.After, Processor) : std::nullopt;
  if (!Read.After)
    return {};
  if (!Kernel.WhyLeftAlone.empty())
    Read.Before = Read.After;
  Refusal Why = IsPredictable ? whyWorse(*Read.Before, *Read.After) : Refusal();
  if (!Kernel.IsReplaced)
    Read.Before = Read.After;
  for (VariantDecision &Variant : Read.Variants) {
    // The host registers it, so the runtime would refuse the whole code object.
    if (Why.empty() && Variant.Status != VariantDecision::Declined && Variant.Symbol.empty() &&
        !Built.has(Kernel.After->Name + variantSuffix(0, Variant.Slot), Processor))
      return Ground::Missing;
    if (Variant.Status != VariantDecision::Pays)
      continue;
    Variant.After = Built.find(*Variant.After, Processor);
    if (!Variant.After)
      return Why;
    if (Why.empty())
      Why = whyNoStandIn(*Read.After, *Variant.After, Variant.Guard, Kernel.MayWait);
    if (Why.empty() && IsPredictable)
      Why = whyWorse(*Variant.Before, *Variant.After);
  }
  Kernel = std::move(Read);
  Kernel.IsFromOutput = true;
  return Why;
}

void dropPredictions(ModuleDecisions &Module) {
  for (KernelDecision &Kernel : Module.Kernels) {
    Kernel.After.reset();
    for (VariantDecision &Variant : Kernel.Variants) {
      Variant.After.reset();
      if (Variant.Status == VariantDecision::Pays)
        Variant.Status = VariantDecision::Deferred;
    }
  }
}

} // namespace

Error checkOutput(const Plan &P, BuildReport &Report) {
  if (Report.Sources.empty())
    return Error::success();
  const Output Built(P);
  const bool EmitsObjects = any_of(P.Jobs, [](const CommandLine &Job) {
    return isAmdgcnFrontEnd(Job) && is_contained(Job, "-emit-obj");
  });
  for (std::vector<ModuleDecisions> &Architectures : Report.Sources) {
    const std::vector<Route> Routes = agreeOnRoutes(Architectures);
    for (ModuleDecisions &Module : Architectures) {
      // The link has decided again, and has a report of its own.
      if (P.LinksDeviceCode && !Module.IsLink) {
        dropPredictions(Module);
        continue;
      }
      Module = withOnly(Routes, std::move(Module));
      for (KernelDecision &Kernel : Module.Kernels)
        if (const Refusal Why =
                check(Kernel, Module.Processor, EmitsObjects || Module.IsLink, Built);
            !Why.empty())
          return makeError("kernel '" + functionName(Kernel.Name) + "' on " + Module.Processor +
                           " came out worse than its trial predicted: " + Why.text());
    }
  }
  return Error::success();
}

} // namespace gridfold
