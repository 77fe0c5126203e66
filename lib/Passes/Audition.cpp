#include "Audition.h"

#include "gridfold/Device/LaunchAttributes.h"
#include "gridfold/Model/KernelNames.h"
#include "gridfold/Model/VariantPlan.h"

#include "gridfold/Transform/Variant.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace gridfold {
namespace {

/// In instructions of IR, against the original's machine instructions.
constexpr uint64_t SizeAlwaysAllowed = 4000;
constexpr uint64_t MaxGrowth = 6;

/// A variant whose fate is still open.
struct Candidate {
  size_t Kernel;
  size_t Variant;
  /// A launch that passes its first guard, and so every weaker one.
  ExampleLaunch Example;
  /// The original at that launch, as it will be compiled.
  KernelFigures ToBeat;
  /// The guard is still the one that the host code gave.
  bool IsFirstTry = true;
};

std::string whyNoVariants(const Function &Kernel, const HostKernel *Host) {
  if (!Host)
    return "this file does not launch it";
  if (Kernel.hasFnAttribute(attr::Skip) || Kernel.hasOptNone())
    return "it is to be left alone";
  if (Host->IsConfigured)
    return "the host may set function attributes on it";
  if (Host->Shared == Sharing::Replaceable)
    return "another file may replace it";

  return "";
}

std::string whyNoGain(const KernelFigures &Original, const KernelFigures &Variant) {
  std::string Why = whyWorse(Original, Variant);
  if (Why.empty() && Variant.WeightedInstructions == Original.WeightedInstructions &&
      !Variant.spillsLessThan(Original))
    return "it costs no less";
  return Why;
}

class Audition {
public:
  Audition(Module &M, const RestOfCompile &Rest, const AuditionInput &Input)
      : M(M), Device(M), Rest(Rest), Input(Input), Kernels(kernelsOf(M)) {}

  ModuleDecisions run() {
    proposeVariants();
    Error E = judgeOriginals();
    while (!E && !Open.empty())
      E = judgeVariants();
    if (!E)
      E = judgeTogether();
    if (E) {
      Result.Failure = toString(std::move(E));
      for (KernelDecision &Kernel : Result.Kernels)
        Kernel.Variants.clear();
    }
    return std::move(Result);
  }

private:
  VariantDecision &decisionOf(const Candidate &C) {
    return Result.Kernels[C.Kernel].Variants[C.Variant];
  }

  void proposeVariants() {
    StringMap<std::vector<Launch>> Launches;
    for (const LaunchSite &Site : Input.Hints.Sites)
      append_range(Launches[Site.Kernel], Site.Launches);

    for (const HostKernel &Host : Input.Hints.Kernels)
      if (Launches.contains(Host.Name))
        Hosts[Host.Name] = &Host;

    for (const auto &[Index, F] : enumerate(Kernels)) {
      KernelDecision &Kernel = Result.Kernels.emplace_back();
      Kernel.Name = sourceName(F->getName());
      const HostKernel *Host = Hosts.lookup(Kernel.Name);

      Kernel.WhyNoVariants = whyNoVariants(*F, Host);
      if (!Kernel.WhyNoVariants.empty())
        continue;
      // The plan does not depend on the processor, so that slots mean the same on all.
      for (Launch &Guard : planVariants(Launches[Host->Name])) {
        erase_if(Guard.Arguments, [&](const ArgumentFact &A) { return !fitsParameter(A, *F); });
        const size_t Slot = Kernel.Variants.size();
        const auto Bounds = declaredBounds(*F, Device).meet(Guard.bounds()).tightened();
        Kernel.Variants.push_back({Slot + 1,
                                   VariantDecision::Declined,
                                   Guard,
                                   Bounds ? "" : "such a launch breaks the kernel's bounds",
                                   {},
                                   {}});
        if (!Bounds)
          continue;
        Open.push_back({Index, Slot, ExampleLaunch::within(*Bounds, Guard.Arguments), {}});
      }
    }
  }

  Error judgeOriginals() {
    std::vector<MeasureRequest> Requests;
    for (const Function *F : Kernels)
      Requests.push_back({F->getName().str(), ExampleLaunch::within(declaredBounds(*F, Device))});
    for (const Candidate &C : Open)
      Requests.push_back({Kernels[C.Kernel]->getName().str(), C.Example});
    TrialRun StockRun(M, Rest, Requests, [&] {
      for (Function *F : Kernels)
        F->addFnAttr(attr::Skip);
    });
    TrialRun FoldedRun(M, Rest, Requests, [] {});
    std::vector<TrialResult> Stock;
    std::vector<TrialResult> Folded;
    if (Error E = StockRun.results().moveInto(Stock))
      return E;
    if (Error E = FoldedRun.results().moveInto(Folded))
      return E;

    for (auto [F, Kernel, Before, After] : zip(Kernels, Result.Kernels, Stock, Folded)) {
      Kernel.WhyLeftAlone = F->hasFnAttribute(attr::Skip) ? "it was asked to be"
                                                          : whyWorse(Before.Figures, After.Figures);
      Kernel.Before = Before.Figures;
      Kernel.UsesModuleState = Before.UsesModuleState;
      Kernel.After = Kernel.WhyLeftAlone.empty() ? After.Figures : Before.Figures;
    }
    for (const auto &[Index, C] : enumerate(Open)) {
      const size_t Request = Kernels.size() + Index;
      VariantDecision &Variant = decisionOf(C);
      Variant.Before = Stock[Request].Figures;
      C.ToBeat = (Result.Kernels[C.Kernel].WhyLeftAlone.empty() ? Folded : Stock)[Request].Figures;
      const ApproximationSources &Approximations = Stock[Request].Approximations;
      erase_if(Variant.Guard.Arguments, [&](const ArgumentFact &A) {
        return A.isExact() && is_contained(Approximations.Arguments, A.Index);
      });
      if (Approximations.Launch)
        giveUp(Variant, "constants could change the result of an approximate math function");
    }
    for (KernelDecision &Kernel : Result.Kernels) {
      if (Kernel.Variants.empty() || !Kernel.UsesModuleState ||
          Hosts[Kernel.Name]->Shared != Sharing::Merged)
        continue;
      Kernel.WhyNoVariants = "it may use a device global, and another file may define it too";
      Kernel.Variants.clear();
    }
    erase_if(Open, [&](const Candidate &C) {
      return Result.Kernels[C.Kernel].Variants.empty() || !decisionOf(C).Why.empty();
    });
    return Error::success();
  }

  void giveUp(VariantDecision &Variant, std::string Why) const {
    Variant.Why = std::move(Why);
    Variant.Status = VariantDecision::Declined;
    if (!Input.NeedsPlaceholders)
      return;
    Variant.Status = VariantDecision::Placeholder;
    Variant.Guard = {};
    Variant.After.reset();
  }

  /// The originals are left out of this trial. They share nothing with the variants.
  void keepOnlyVariants() {
    for (const Candidate &C : Open)
      limitSize(*createVariant(*Kernels[C.Kernel], decisionOf(C).Guard,
                               variantSuffix(0, decisionOf(C).Slot)),
                SizeAlwaysAllowed + MaxGrowth * C.ToBeat.Instructions);
    for (Function *F : Kernels) {
      if (F->use_empty())
        F->eraseFromParent();
    }
  }

  /// Fewer facts can undo a loss. Where there was neither loss nor gain, ranges are worth a try:
  /// a launch that fails them has lost nothing.
  std::optional<Launch> nextGuard(const Candidate &C, const TrialResult &Measured) {
    const Launch &Guard = decisionOf(C).Guard;
    if (Measured.WasAbandoned || !whyWorse(C.ToBeat, Measured.Figures).empty())
      return weaken(Guard);
    if (!C.IsFirstTry)
      return std::nullopt;
    SmallVector<uint64_t> Integers;
    for (const Argument &A : Kernels[C.Kernel]->args())
      if (A.getType()->isIntegerTy(32))
        Integers.push_back(A.getArgNo());
    return withUsualRanges(Guard, Integers);
  }

  Error judgeVariants() {
    std::vector<MeasureRequest> Requests;
    Requests.reserve(Open.size());
    for (const Candidate &C : Open)
      Requests.push_back(
          {(Kernels[C.Kernel]->getName() + variantSuffix(0, decisionOf(C).Slot)).str(), C.Example});
    auto Results = TrialRun(M, Rest, Requests, [&] { keepOnlyVariants(); }).results();
    if (!Results)
      return Results.takeError();

    std::vector<Candidate> StillOpen;
    for (auto [C, Measured] : zip_equal(Open, *Results)) {
      VariantDecision &Variant = decisionOf(C);
      Variant.After = Measured.Figures;
      std::string Why =
          Measured.WasAbandoned ? "it grows too large" : whyNoGain(C.ToBeat, Measured.Figures);
      if (Why.empty())
        Why = whyWorse(Variant.Before.value_or(C.ToBeat), Measured.Figures);
      if (Why.empty()) {
        Variant.Status = VariantDecision::Pays;
        continue;
      }
      const std::optional<Launch> Next = nextGuard(C, Measured);
      if (!Next || any_of(Result.Kernels[C.Kernel].Variants,
                          [&](const VariantDecision &Other) { return Other.Guard == *Next; })) {
        giveUp(Variant, std::move(Why));
        continue;
      }
      Variant.Why = std::move(Why);
      Variant.Guard = *Next;
      C.IsFirstTry = false;
      StillOpen.push_back(C);
    }
    Open = std::move(StillOpen);
    return Error::success();
  }

  /// A kernel whose callees are not known gets as many registers as any function in the module, so
  /// a callee with a larger budget elsewhere can keep it from launching at all.
  Error judgeTogether() {
    std::vector<MeasureRequest> Requests;
    std::vector<KernelFigures> Stock;
    auto Request = [&](const Twine &Name, const KernelFigures &Before) {
      Requests.push_back(
          {Name.str(), {{static_cast<uint32_t>(Before.BlockSize), 1, 1}, {1, 1, 1}, {}}});
      Stock.push_back(Before);
    };
    for (auto [F, Kernel] : zip_equal(Kernels, Result.Kernels)) {
      if (!Kernel.Before->HasDynamicStack)
        continue;
      Request(F->getName(), *Kernel.Before);
      for (const VariantDecision &Variant : Kernel.Variants)
        if (Variant.Status == VariantDecision::Pays)
          Request(F->getName() + variantSuffix(0, Variant.Slot), *Variant.After);
    }
    if (Requests.empty())
      return Error::success();
    auto Together = TrialRun(M, Rest, Requests, [&] { applyDecisions(M, Result, 0); }).results();
    if (!Together)
      return Together.takeError();
    for (auto [Before, Measured] : zip_equal(Stock, *Together)) {
      if (Measured.Figures.Occupancy >= Before.Occupancy ||
          (Measured.Figures.Occupancy != 0 && Measured.Figures.spillsLessThan(Before)))
        continue;
      leaveAllAlone("it would make '" + functionName(Before.Name) +
                    "' worse, which shares its register count");
      break;
    }
    return Error::success();
  }

  void leaveAllAlone(const std::string &Why) {
    for (KernelDecision &Kernel : Result.Kernels) {
      Kernel.WhyLeftAlone = Why;
      Kernel.After = Kernel.Before;
      for (VariantDecision &Variant : Kernel.Variants)
        giveUp(Variant, Why);
    }
  }

  Module &M;
  DeviceModule Device;
  const RestOfCompile &Rest;
  const AuditionInput &Input;
  SmallVector<Function *> Kernels;
  /// Those that this file launches.
  StringMap<const HostKernel *> Hosts;
  std::vector<Candidate> Open;
  ModuleDecisions Result;
};

} // namespace

ModuleDecisions audition(Module &M, const RestOfCompile &Rest, const AuditionInput &Input) {
  return Audition(M, Rest, Input).run();
}

} // namespace gridfold
