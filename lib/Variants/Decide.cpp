#include "gridfold/Variants/Decide.h"

#include "Candidate.h"
#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Transform/BackEndFaults.h"
#include "gridfold/Variants/Digest.h"
#include "gridfold/Variants/Merging.h"
#include "gridfold/Variants/Variant.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/Debug.h"

#define DEBUG_TYPE "gridfold-variants"

using namespace llvm;

namespace gridfold {
namespace {

/// In instructions of IR, against the original's machine instructions.
constexpr uint64_t SizeAlwaysAllowed = 4000;
constexpr uint64_t MaxGrowth = 6;
/// A block of this size has all the registers that a work-item can have.
constexpr uint64_t SmallBlock = 256;

class Decider {
public:
  Decider(Module &M, const RestOfCompile &Rest, const DecisionInput &Input)
      : M(M), Device(M), Rest(Rest), Input(Input) {}

  ModuleDecisions run() {
    Result.IsLink = Input.IsLink;
    findCandidates();
    Error E = tryOriginals();
    while (!E && !Open.empty())
      E = tryVariants();
    if (!E) {
      for (KernelDecision &Kernel : Result.Kernels)
        finish(Kernel);
      return std::move(Result);
    }
    Result.Failure = toString(std::move(E));
    for (KernelDecision &Kernel : Result.Kernels) {
      Kernel.WhyLeftAlone = Ground::TrialFailed;
      Kernel.After = Kernel.Before;
      Kernel.IsReplaced = false;
      for (VariantDecision &Variant : Kernel.Variants)
        giveUp(Variant, Ground::TrialFailed);
    }
    return std::move(Result);
  }

private:
  Refusal whyNoVariants(const Function &Kernel, const KernelDecision &Decision) const {
    if (Input.IsLink)
      return Decision.Variants.empty() ? Ground::NoneInObject : Refusal();
    if (!Input.Hints)
      return Ground::LaunchesNotRead;
    const HostKernel *Host = Hosts.lookup(Decision.Name);
    if (Decision.Sites.empty() && InGraphs.contains(Decision.Name))
      return Ground::OnlyInGraphs;
    if (!Host || Decision.Sites.empty())
      return Host && Host->IsAddressTaken ? Ground::OnlyAddressTaken : Ground::NotLaunched;
    if (Kernel.hasFnAttribute(attr::Skip) || Kernel.hasOptNone())
      return Ground::Unoptimized;
    if (Input.Recorded && !Ran.contains(Decision.Name))
      return Ground::NotRecorded;
    return Host->Shared == Sharing::Replaceable ? Ground::Replaceable : Refusal();
  }

  void findCandidates() {
    StringMap<std::vector<LaunchSite>> Sites;
    if (Input.Hints) {
      for (const LaunchSite &Site : Input.Hints->Sites)
        if (Site.IsNode && !Input.GraphsAreFixed)
          InGraphs.insert(Site.Kernel);
        else
          Sites[Site.Kernel].push_back(Site);
      for (const HostKernel &Host : Input.Hints->Kernels)
        Hosts[Host.Name] = &Host;
    }
    if (Input.Recorded)
      for (const LaunchSite &Site : *Input.Recorded)
        Ran.insert(Site.Kernel);
    StringMap<std::vector<VariantDecision>> InObjects;
    for (Function *F : kernelsOf(M)) {
      std::optional<VariantDecision> Earlier = Input.IsLink ? decisionOn(*F) : std::nullopt;
      if (!Earlier) {
        Originals.push_back(F);
        continue;
      }
      // Several files may each have given one template its first variant.
      Earlier->Symbol = F->getName();
      Earlier->Slot = ++Linked;
      InObjects[F->getName().split(VariantMarker).first].push_back(*Earlier);
    }

    Result.Kernels.resize(Originals.size());
    for (auto [F, Kernel] : zip_equal(Originals, Result.Kernels)) {
      Kernel.Name = sourceName(F->getName());
      Kernel.Sites = Sites.lookup(Kernel.Name);
      Kernel.Variants = InObjects.lookup(F->getName());
      Kernel.WhyNoVariants = whyNoVariants(*F, Kernel);
      if (!Kernel.WhyNoVariants.empty())
        continue;
      // The plan does not depend on the processor, so that slots mean the same on all.
      for (Launch &Guard : planVariants(Kernel.Sites)) {
        fitToParameters(Guard, *F);
        Kernel.Variants.push_back({Kernel.Variants.size() + 1, {}, Guard, {}, {}, {}});
        Kernel.Variants.back().KeepsBlocks = Hosts[Kernel.Name]->IsCooperative;
      }
      if (Kernel.Variants.empty())
        Kernel.WhyNoVariants = Ground::BreaksBounds;
      const bool LastIsWidest = !Input.IsLink && planMerger(Kernel);
      const size_t First = Open.size();
      for (VariantDecision &Variant : Kernel.Variants) {
        if (Variant.Status == VariantDecision::Placeholder)
          continue;
        Variant.Status = VariantDecision::Declined;
        Variant.Why = {};
        if (auto Bounds = declaredBounds(*F, Device).meet(Variant.Guard.bounds()).tightened())
          Open.push_back(
              {F, &Kernel, &Variant, ExampleLaunch::within(*Bounds, Variant.Guard.Arguments)});
        else
          Variant.Why = Ground::BreaksBounds;
      }
      if (!LastIsWidest || Open.size() == First || Open.back().Variant != &Kernel.Variants.back())
        continue;
      OfWidest[&Kernel] = {};
      for (const Candidate &C : ArrayRef(Open).drop_front(First).drop_back())
        Open.back().Narrower.emplace_back(C.Variant->Slot, C.Example);
    }
  }

  /// Where a guard can choose, an original stays stock's unless it could do without a service.
  bool mayReplace(const KernelFigures &Stock) const {
    return !Input.LinkFollows && !Input.IsPortable && (!hasGuards() || servicesOf(Stock) != 0);
  }
  bool hasGuards() const { return Input.Hints || Linked != 0; }
  static size_t servicesOf(const KernelFigures &K) {
    return count_if(K.Services, [](StringRef Name) { return !Name.starts_with("dispatch_"); });
  }

  static bool hasLooseRoundingBelow(const Function &Kernel) {
    return any_of(functionsBelow(Kernel), [](const Function *F) { return hasLooseRounding(*F); });
  }

  static Refusal whyNoCopies(const Function &Kernel, const TrialResult &Stock) {
    // A sanitiser splits blocks after the trials have seen them.
    if (!canPin(Stock.Fusions) ||
        (Kernel.hasFnAttribute(Attribute::SanitizeAddress) && hasLooseRoundingBelow(Kernel)))
      return Ground::UnknownFusion;
    return any_of(functionsBelow(Kernel), [](const Function *F) { return meetsBackEndFault(*F); })
               ? Ground::BackEndFault
               : Refusal();
  }

  /// Leaves in \p Figures those of each request, for the kernel as it will be compiled.
  Error tryReplacements(ArrayRef<MeasureRequest> Requests, ArrayRef<TrialResult> Stock,
                        std::vector<KernelFigures> &Figures) {
    std::vector<Growth> Growths;
    StringMap<KernelDecision *> Tried;
    for (auto [F, Kernel, Before] : zip(Originals, Result.Kernels, Stock)) {
      if (Kernel.WhyLeftAlone.empty() && mayReplace(Before.Figures) && !F->hasOptNone()) {
        Growths.push_back({F});
        Tried[F->getName()] = &Kernel;
      }
    }
    const SmallVector<MeasureRequest, 0> Own(make_filter_range(
        Requests, [&](const MeasureRequest &Request) { return Tried.contains(Request.Kernel); }));
    auto Folded = runTrial(M, Rest, Growths, Own, HasUnknownCallees);
    if (!Folded)
      return Folded.takeError();
    ArrayRef<TrialResult> Next = *Folded;
    for (auto [Index, Request, Before] : enumerate(Requests, Stock)) {
      KernelDecision *Kernel = Tried.lookup(Request.Kernel);
      const TrialResult &After = Kernel ? compat::takeFront(Next) : Before;
      if (Kernel && Index < Originals.size() &&
          (!hasGuards() || servicesOf(After.Figures) < servicesOf(Before.Figures))) {
        Kernel->WhyLeftAlone = whyLeaveAlone(Before, After, Budget);
        Kernel->IsReplaced = Kernel->WhyLeftAlone.empty();
      }
      Figures.push_back((Kernel && Kernel->IsReplaced ? After : Before).Figures);
    }
    return Error::success();
  }

  Error tryOriginals() {
    std::vector<MeasureRequest> Requests;
    for (const Function *F : Originals) {
      const Promise Known =
          compat::lookupOr(Rest.Promised, F->getName(), {declaredBounds(*F, Device), {}});
      Requests.push_back(
          {F->getName().str(), ExampleLaunch::within(Known.Bounds, Known.Arguments)});
    }
    for (const Candidate &C : Open)
      Requests.push_back({C.Original->getName().str(), C.Example});
    std::vector<TrialResult> Stock;
    if (Error E = runTrial(M, Rest, {}, Requests, /*KeepsAllKernels=*/false).moveInto(Stock))
      return E;

    RegisterCounts Most{};
    for (const TrialResult &Kernel : Stock) {
      raiseTo(Kernel.CalleeRegisters, Most);
      HasUnknownCallees |= Kernel.Figures.HasDynamicStack;
    }
    if (HasUnknownCallees || Input.LinkFollows)
      Budget = Most;
    ModuleSlotTracker Slots(&M, /*ShouldInitializeAllMetadata=*/false);
    for (auto [F, Kernel, Before] : zip(Originals, Result.Kernels, Stock)) {
      Kernel.Before = Before.Figures;
      Kernel.Fusions = Before.Fusions;
      markFusions(*F, Kernel.Fusions);
      Kernel.MayWait =
          Before.MayWait || any_of(Kernel.Variants, std::mem_fn(&VariantDecision::KeepsBlocks));
      if (isShared(Kernel) && !Input.LinkFollows && !Input.IsPortable)
        Kernel.Identity = identityOf(*F, Slots);
      const bool Replaces = mayReplace(Before.Figures);
      const Refusal Why =
          Replaces || !Kernel.Variants.empty() ? whyNoCopies(*F, Before) : Refusal();
      if (F->hasFnAttribute(attr::Skip))
        Kernel.WhyLeftAlone = Ground::AskedFor;
      else if (Replaces)
        Kernel.WhyLeftAlone = Why;
      for (VariantDecision &Variant : Kernel.Variants)
        if (!Why.empty() && Variant.Status == VariantDecision::Declined && Variant.Why.empty())
          giveUp(Variant, Why);
    }
    std::vector<KernelFigures> Compiled;
    if (Error E = tryReplacements(Requests, Stock, Compiled))
      return E;
    for (auto [Kernel, Figures] : zip(Result.Kernels, Compiled))
      Kernel.After = Figures;
    for (const auto &[Index, C] : enumerate(Open)) {
      const size_t Request = Originals.size() + Index;
      C.Stock = Stock[Request];
      C.ToBeat = Compiled[Request];
      C.Variant->Before = C.Stock.Figures;
      C.Variant->KeepsBlocks = C.Stock.MayWait = C.Kernel->MayWait;
      // SPIR-V passes structures in another way.
      if (Input.IsPortable) {
        C.Stock.Uses.Fields.clear();
        erase_if(C.Stock.Uses.Sizes, [](const ArgumentFact &A) { return A.Field.has_value(); });
      }
    }
    erase_if(Open, [](const Candidate &C) { return !C.Variant->Why.empty(); });
    for (Candidate &C : Open)
      chooseFirstGuard(C);
    learnOffers();
    erase_if(Open,
             [](const Candidate &C) { return C.Variant->Status == VariantDecision::Deferred; });
    return Error::success();
  }

  bool isShared(const KernelDecision &Kernel) const {
    const HostKernel *Host = Hosts.lookup(Kernel.Name);
    return Host && Host->Shared == Sharing::Merged;
  }

  /// The back end and its settings decide the results too.
  std::string identityOf(const Function &Kernel, ModuleSlotTracker &Slots) const {
    const std::string Digest = digestOf(Kernel, Slots);
    return Digest.empty() ? ""
                          : formatv("{0} {1} {2} {3}", Digest, LLVM_VERSION_STRING,
                                    static_cast<int>(Rest.Level), Rest.FusesFreely)
                                .str();
  }

  /// Whether the variant gives stock's bits whatever a later compile does to it and its original.
  static bool survivesOptimizer(const Candidate &C, const TrialResult &Variant) {
    return !Variant.IsFragile && !hasLooseRoundingBelow(*C.Original);
  }

  void chooseFirstGuard(Candidate &C) const {
    VariantDecision &Variant = *C.Variant;
    erase_if(Variant.Guard.Arguments, [&](const ArgumentFact &A) {
      return !C.hasFixedGuard() &&
             (is_contained(C.Stock.Uses.Unused, A.Index) ||
              (A.Field && none_of(C.Stock.Uses.Fields, [&](const ArgumentFact &Read) {
                 return A.holds(Read) || Read.holds(A);
               })));
    });
    C.Plain = Variant.Guard;
    C.WithRanges = !C.hasFixedGuard();
    const uint32_t Threads =
        std::min<uint64_t>(C.Plain.bounds().tightened()->Flat.Max, C.ToBeat.MaxBlockSize);
    if (C.ToBeat.VgprSpills != 0 && !isExact(C.Plain.Block) && Threads > SmallBlock &&
        !C.hasFixedGuard())
      C.MaxThreads = Threads > 2 * SmallBlock ? 2 * SmallBlock : SmallBlock;
    // Nothing is known yet of the other file's code, nor of what constants would do to it.
    if (Input.LinkFollows && C.Stock.CallsOutside) {
      Variant.Status = VariantDecision::Deferred;
      Variant.Guard = C.guard();
    }
  }

  void learnOffers() {
    std::map<std::pair<StringRef, uint64_t>, HostValues> Longest;
    for (const ModuleDecisions &Other : Input.Others)
      for (const KernelDecision &Kernel : Other.Kernels)
        for (const VariantDecision &Variant : Kernel.Variants)
          if (HostValues &Known = Longest[{Kernel.Name, Variant.Slot}];
              Variant.Passed.startsWith(Known))
            Known = {Variant.Passed.After, Variant.Passed.List};
    for (Candidate &C : Open)
      C.Offered =
          C.hasFixedGuard() ? C.Variant->Passed : Longest[{C.Kernel->Name, C.Variant->Slot}];
  }

  void giveUp(VariantDecision &Variant, Refusal Why) const {
    Variant.Why = Why;
    Variant.Status = VariantDecision::Declined;
    Variant.Passed = {};
    if (!Input.NeedsPlaceholders)
      return;
    Variant.Status = VariantDecision::Placeholder;
    Variant.Guard = {};
    Variant.After.reset();
  }

  Expected<std::vector<TrialResult>> measureVariants() {
    std::vector<MeasureRequest> Requests;
    Requests.reserve(Open.size());
    for (const Candidate &C : Open)
      Requests.push_back({C.symbol(), C.Example});
    for (const Candidate &C : Open)
      for (const ExampleLaunch &Example : make_second_range(C.Narrower))
        Requests.push_back({C.symbol(), Example});
    std::vector<Growth> Growths;
    for (const Candidate &C : Open) {
      const bool MayAsk = C.WithRanges && !Input.IsPortable;
      Growths.push_back({C.Original, C.symbol().substr(C.Original->getName().size()), C.guard(),
                         MayAsk || C.hasFixedGuard() ? C.Offered : HostValues(), MayAsk,
                         SizeAlwaysAllowed + MaxGrowth * C.ToBeat.Instructions});
    }
    // Variants share nothing with the originals, except through calls of unknown functions.
    return runTrial(M, Rest, Growths, Requests, HasUnknownCallees);
  }

  /// Takes \p Guard if it beats the original and any guard that was taken before. Returns whether
  /// it failed for a reason that fewer facts might remove.
  bool consider(const Candidate &C, const TrialResult &Measured, ArrayRef<TrialResult> AtNarrower) {
    VariantDecision &Variant = *C.Variant;
    const Launch Guard = C.guard();
    // At a link the code is there already, whether it is used or not.
    CodeBudget Code(C.ToBeat, C.hasFixedGuard() ? 0 : Input.MinGain);
    const bool IsLongByItself = !Code.hasRoomFor(Measured.Figures);
    // The widest is weighed against the others once all are known.
    for (const VariantDecision &Other : C.Kernel->Variants)
      if (Other.Status == VariantDecision::Pays && &Other != &Variant && C.Narrower.empty() &&
          (!OfWidest.contains(C.Kernel) || &Other != &C.Kernel->Variants.back()))
        Code.add(*Other.After);
    Refusal Why =
        whyDecline(C.Stock, C.ToBeat, Measured, Guard, Budget, Code.gainNeededBy(Measured.Figures));
    const bool Survives = (Input.IsPortable || Input.LinkFollows) && survivesOptimizer(C, Measured);
    if (Why.empty() && Input.IsPortable && !Survives)
      Why = Ground::NotPortable;
    // A merger gets the launches of every variant that is not kept.
    for (auto [Slot, There] : zip_equal(make_first_range(C.Narrower), AtNarrower))
      if (Why.empty() && Variant.IsMerger)
        Why = whyWorse(*C.Kernel->Variants[Slot - 1].Before, There.Figures);
    const bool IsBlocksFault =
        is_contained({Ground::Occupancy, Ground::WavesWhileWaiting}, Why.Why) &&
        C.MaxThreads == MaxFlatSize && tradesWavesForSpills(C.ToBeat, Measured.Figures);
    const bool GotWorse =
        !IsBlocksFault && (mayGainWithFewerFacts(Why) || (!Why.empty() && IsLongByItself));
    if (Why.Why == Ground::SmallGain && !Code.hasRoomFor(Measured.Figures))
      Why = {Ground::GainForSize, Why.From, Why.To};
    if (Why.empty() && !C.hasFixedGuard() &&
        any_of(C.Kernel->Variants, [&](const VariantDecision &Other) {
          return Other.Status == VariantDecision::Pays && Other.Guard == Guard;
        }))
      Why = Ground::SameGuard;
    LLVM_DEBUG(dbgs() << C.symbol() << " for " << Guard.describe() << ": "
                      << (Why.empty() ? "pays" : Why.text()) << '\n');
    if (C.pays() && (!Why.empty() || !whyNoGain(*Variant.After, Measured.Figures).empty()))
      return GotWorse;
    Variant.Guard = Guard;
    Variant.After = Measured.Figures;
    Variant.Passed = Measured.Passed;
    if (!Why.empty()) {
      Variant.Why = Why;
      return GotWorse;
    }
    Variant.Status = VariantDecision::Pays;
    // The link picks one file's copy of a shared kernel, and a guard asks only one GPU for its
    // stub.
    NeedsLink[&Variant] = Input.LinkFollows && !Input.IsPortable &&
                          (!Survives || isShared(*C.Kernel) || Input.NeedsPlaceholders);
    for (auto [Slot, There] : zip_equal(make_first_range(C.Narrower), AtNarrower))
      OfWidest[C.Kernel][Slot] = There.Figures;
    return false;
  }

  Error tryVariants() {
    auto Results = measureVariants();
    if (!Results)
      return Results.takeError();
    std::vector<Candidate> Tried = std::exchange(Open, {});
    auto AtNarrower = ArrayRef(*Results).drop_front(Tried.size());
    for (auto [C, Measured] : zip(Tried, *Results)) {
      const bool GotWorse = consider(C, Measured, AtNarrower.take_front(C.Narrower.size()));
      AtNarrower = AtNarrower.drop_front(C.Narrower.size());
      if (C.MaxThreads == 2 * SmallBlock && C.Variant->After->VgprSpills != 0) {
        C.MaxThreads = SmallBlock;
        Open.push_back(C);
      } else if (GotWorse && !C.pays() && C.retreat()) {
        Open.push_back(C);
      } else if (!C.pays()) {
        giveUp(*C.Variant, C.Variant->Why);
      }
    }
    return Error::success();
  }

  /// Timed variants go last, so that no other takes the place of one that lost.
  void finish(KernelDecision &Kernel) {
    if (!Kernel.Variants.empty() && OfWidest.contains(&Kernel))
      markSpares(Kernel, OfWidest[&Kernel], Input.MinGain);
    for (VariantDecision &Variant : Kernel.Variants) {
      if (NeedsLink.lookup(&Variant))
        Variant.Status = VariantDecision::Deferred;
      if (!Input.IsSlower || !Input.IsSlower(Kernel.Name, Variant.Slot))
        continue;
      Variant.Status = VariantDecision::Declined;
      Variant.Why = Ground::MeasuredSlower;
    }
  }

  Module &M;
  DeviceModule Device;
  const RestOfCompile &Rest;
  const DecisionInput &Input;
  /// In the order of Result's kernels.
  SmallVector<Function *> Originals;
  /// The variants that object files brought to a link.
  uint64_t Linked = 0;
  StringMap<const HostKernel *> Hosts;
  StringSet<> Ran;
  StringSet<> InGraphs;
  bool HasUnknownCallees = false;
  CalleeBudget Budget;
  std::vector<Candidate> Open;
  DenseMap<const VariantDecision *, bool> NeedsLink;
  /// See markSpares.
  DenseMap<const KernelDecision *, std::map<uint64_t, KernelFigures>> OfWidest;
  ModuleDecisions Result;
};

} // namespace

ModuleDecisions decide(Module &M, const RestOfCompile &Rest, const DecisionInput &Input) {
  return Decider(M, Rest, Input).run();
}

} // namespace gridfold
