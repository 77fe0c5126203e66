#include "Audition.h"

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Variants/VariantPlan.h"

#include "gridfold/Compat/LLVM.h"
#include "gridfold/Variants/Variant.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace gridfold {
namespace {

/// In instructions of IR, against the original's machine instructions.
constexpr uint64_t SizeAlwaysAllowed = 4000;
constexpr uint64_t MaxGrowth = 6;
/// A block of this size has all the registers that a work-item can have.
constexpr uint64_t SmallBlock = 256;

/// A variant whose fate is still open.
struct Candidate {
  size_t Kernel;
  size_t Variant;
  /// A launch that passes its first guard, and so every weaker one.
  ExampleLaunch Example;
  /// The original at that launch, as it will be compiled.
  KernelFigures ToBeat;
  /// The next guard to try, before the usual ranges are added.
  Launch Plain = {};
  RangeUses Uses = {};
  /// For a kernel that spills in blocks of unknown size: the bound to try with those ranges.
  uint64_t MaxThreads = MaxFlatSize;

  Launch ranged() const {
    Launch Bounded = Plain;
    Bounded.MaxThreads = std::min(Plain.MaxThreads, MaxThreads);
    return withUsualRanges(Bounded.bounds().tightened() ? Bounded : Plain, Uses);
  }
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
    StringMap<std::vector<LaunchSite>> Launches;
    for (const LaunchSite &Site : Input.Hints.Sites)
      Launches[Site.Kernel].push_back(Site);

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
      C.Uses = Stock[Request].Uses;
      erase_if(Variant.Guard.Arguments, [&](const ArgumentFact &A) {
        return (A.isExact() && is_contained(Approximations.Arguments, A.Index)) ||
               is_contained(C.Uses.Unused, A.Index);
      });
      C.Plain = Variant.Guard;
      const uint32_t Threads =
          std::min<uint64_t>(C.Plain.bounds().tightened()->Flat.Max, C.ToBeat.MaxBlockSize);
      if (C.ToBeat.VgprSpills != 0 && !isExact(C.Plain.Block) && Threads > SmallBlock)
        C.MaxThreads = Threads > 2 * SmallBlock ? 2 * SmallBlock : SmallBlock;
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

  /// Starts a trial of the guards that \p GuardOf gives. The originals are left out of it, since
  /// they share nothing with the variants. Null if there is nothing to try.
  std::unique_ptr<TrialRun>
  startTrial(function_ref<std::optional<Launch>(const Candidate &)> GuardOf) {
    std::vector<MeasureRequest> Requests;
    for (const Candidate &C : Open)
      if (GuardOf(C))
        Requests.push_back(
            {(Kernels[C.Kernel]->getName() + variantSuffix(0, decisionOf(C).Slot)).str(),
             C.Example});
    if (Requests.empty())
      return nullptr;
    return std::make_unique<TrialRun>(M, Rest, Requests, [&] {
      for (const Candidate &C : Open)
        if (const std::optional<Launch> Guard = GuardOf(C))
          limitSize(
              *createVariant(*Kernels[C.Kernel], *Guard, variantSuffix(0, decisionOf(C).Slot)),
              SizeAlwaysAllowed + MaxGrowth * C.ToBeat.Instructions);
      for (Function *F : Kernels)
        if (F->use_empty())
          F->eraseFromParent();
    });
  }

  /// Takes \p Guard if it beats the original and any guard that was taken before.
  void consider(const Candidate &C, const Launch &Guard, const TrialResult &Measured) {
    VariantDecision &Variant = decisionOf(C);
    const bool HasRival = Variant.Status == VariantDecision::Pays;
    std::string Why =
        Measured.WasAbandoned ? "it grows too large" : whyNoGain(C.ToBeat, Measured.Figures);
    if (Why.empty())
      Why = whyWorse(*Variant.Before, Measured.Figures);
    if (Why.empty() && any_of(Result.Kernels[C.Kernel].Variants, [&](const VariantDecision &Other) {
          return Other.Status == VariantDecision::Pays && Other.Guard == Guard;
        }))
      Why = "another variant has the same guard";
    if (HasRival && (!Why.empty() || !whyNoGain(*Variant.After, Measured.Figures).empty()))
      return;
    Variant.Guard = Guard;
    Variant.After = Measured.Figures;
    if (Why.empty())
      Variant.Status = VariantDecision::Pays;
    else
      Variant.Why = std::move(Why);
  }

  /// Each guard is tried as it is and with the usual ranges, which stay only if they gain. Where
  /// neither pays and something got worse, fewer facts may undo that.
  Error judgeVariants() {
    auto PlainGuard = [&](const Candidate &C) {
      return decisionOf(C).Status == VariantDecision::Pays || C.Plain == Launch()
                 ? std::nullopt
                 : std::optional(C.Plain);
    };
    auto RangedGuard = [](const Candidate &C) {
      return C.ranged() == C.Plain ? std::nullopt : std::optional(C.ranged());
    };
    std::array Trials{startTrial(PlainGuard), startTrial(RangedGuard)};
    std::array<std::vector<TrialResult>, 2> Results;
    for (auto [Trial, Into] : zip_equal(Trials, Results))
      if (Error E = Trial ? Trial->results().moveInto(Into) : Error::success())
        return E;

    ArrayRef<TrialResult> Plain = Results[0];
    ArrayRef<TrialResult> Ranged = Results[1];
    std::vector<Candidate> StillOpen;
    for (Candidate &C : Open) {
      bool GotWorse = false;
      for (auto [Guard, Queue] :
           {std::pair(PlainGuard(C), &Plain), std::pair(RangedGuard(C), &Ranged)}) {
        if (!Guard)
          continue;
        const TrialResult &Measured = compat::takeFront(*Queue);
        GotWorse |= Measured.WasAbandoned || !whyWorse(C.ToBeat, Measured.Figures).empty();
        consider(C, *Guard, Measured);
      }
      VariantDecision &Variant = decisionOf(C);
      const bool Pays = Variant.Status == VariantDecision::Pays;
      const std::optional<Launch> Weaker = GotWorse && !Pays ? weaken(C.Plain) : std::nullopt;
      if (C.MaxThreads == 2 * SmallBlock && Variant.After->VgprSpills != 0) {
        C.MaxThreads = SmallBlock;
        StillOpen.push_back(C);
      } else if (Weaker) {
        C.Plain = *Weaker;
        StillOpen.push_back(C);
      } else if (!Pays) {
        giveUp(Variant, Variant.Why);
      }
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
