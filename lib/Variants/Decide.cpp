#include "gridfold/Variants/Decide.h"

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Isolated.h"
#include "gridfold/Transform/Widen.h"
#include "gridfold/Variants/Digest.h"
#include "gridfold/Variants/Variant.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/Debug.h"

#define DEBUG_TYPE "gridfold-variants"

using namespace llvm;

namespace gridfold {
namespace {

/// A candidate, with what its trials need.
struct Subject : Candidate {
  Function *Original = nullptr;
  /// A launch that passes its first guard, and so every weaker one. Those of Narrower follow.
  std::vector<ExampleLaunch> Examples = {};
  /// What the host already passes for another architecture's sake.
  HostValues Offered = {};
  /// The copy that pays most so far.
  Function *Best = nullptr;
};

class Decider {
public:
  Decider(Trials &Bench, const DecisionInput &Input)
      : Bench(Bench), M(Bench.M), Device(M), Input(Input), With(Input.Choice) {}

  ModuleDecisions run() {
    findCandidates();
    Error E = tryOriginals();
    while (!E && !Open.empty())
      E = tryVariants();
    const bool HasFailed = !!E;
    Result.Failure = toString(std::move(E));
    for (KernelDecision &Kernel : Result.Kernels)
      HasFailed ? abandon(Kernel) : finish(Kernel);
    return std::move(Result);
  }

private:
  Refusal whyNoVariants(const Function &Kernel, const KernelDecision &Decision) const {
    if (Input.linksObjects())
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
    if (Input.Recorded && !Input.Recorded->contains(Decision.Name))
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
    StringMap<std::vector<VariantDecision>> InObjects;
    uint64_t Linked = 0;
    for (Function *F : kernelsOf(M)) {
      std::optional<VariantDecision> Earlier = Input.linksObjects() ? decisionOn(*F) : std::nullopt;
      if (!Earlier) {
        Originals.push_back(F);
        continue;
      }
      Earlier->Symbol = F->getName();
      Earlier->Slot = ++Linked;
      std::vector<VariantDecision> &Offers = InObjects[F->getName().split(VariantMarker).first];
      // Of the files that have a template, only the first takes its variants: see FirstCopies.h.
      if (!Offers.empty() &&
          StringRef(Offers.front().Symbol).rsplit('.').first != F->getName().rsplit('.').first) {
        Earlier->makePlaceholder();
        Earlier->Why = Ground::Unreached;
      }
      Offers.push_back(*Earlier);
    }
    With.HasGuards = Input.Hints || Linked != 0;
    With.NeedsPlaceholders |= Input.linksObjects();

    Result.Kernels.resize(Originals.size());
    for (auto [F, Kernel] : zip_equal(Originals, Result.Kernels)) {
      Kernel.Name = sourceName(F->getName());
      Kernel.Sites = Sites.lookup(Kernel.Name);
      Kernel.Variants = InObjects.lookup(F->getName());
      const HostKernel *Host = Hosts.lookup(Kernel.Name);
      // Their `<<<...>>>` calls this file's stub, which has a guard.
      if (Host && Host->IsForOtherFiles && Kernel.Sites.empty() && !InGraphs.contains(Kernel.Name))
        Kernel.Sites = {{Kernel.Name, OtherFiles.str(), 0, {Launch()}, /*IsCertain=*/false}};
      Kernel.WhyNoVariants = whyNoVariants(*F, Kernel);
      Kernel.IsShared = Host && Host->Shared == Sharing::Merged;
      if (F->hasFnAttribute(attr::Skip))
        Kernel.WhyLeftAlone = Ground::AskedFor;
      else
        F->addFnAttr(attr::Skip, IsStock);
      if (Kernel.WhyNoVariants.empty())
        plan(*F, Kernel, Host && Host->IsCooperative);
    }
  }

  /// The plan does not depend on the processor, so that slots mean the same on all.
  void plan(Function &F, KernelDecision &Kernel, bool IsCooperative) {
    std::vector<VariantDecision> &Variants = Kernel.Variants;
    std::vector<Launch> Guards = planVariants(Kernel.Sites);
    for (Launch &Guard : Guards)
      fitToParameters(Guard, F);
    const size_t AskedFor = Guards.size();
    const bool LastIsWidest = addWidest(Guards, Kernel.Sites);
    for (const Launch &Guard : Guards) {
      Variants.push_back({Variants.size() + 1, {}, Guard, {}, {}, {}});
      Variants.back().KeepsBlocks = IsCooperative;
      Variants.back().MayBeStub = With.LinkFollows;
      Variants.back().IsMerger = Variants.size() > AskedFor;
    }
    if (Variants.empty())
      Kernel.WhyNoVariants = Ground::BreaksBounds;
    if (!Guards.empty())
      addWide(F, Kernel, ArrayRef(Guards).take_front(AskedFor), IsCooperative);
    const size_t First = Open.size();
    for (VariantDecision &Variant : Variants) {
      if (Variant.Status == VariantDecision::Placeholder)
        continue;
      Variant.Status = VariantDecision::Declined;
      const auto Bounds = declaredBounds(F, Device).meet(Variant.Guard.bounds()).tightened();
      Variant.Why = Bounds ? Refusal() : Ground::BreaksBounds;
      if (!Bounds)
        continue;
      Subject Own{
          {&Kernel, &Variant}, &F, {ExampleLaunch::within(*Bounds, Variant.Guard.Arguments)}};
      Own.Examples.front().IsForWide = Variant.IsWide;
      Variant.IsWidest = LastIsWidest && Variant.Slot == Guards.size();
      for (const Subject &Narrower :
           ArrayRef(Open).drop_front(Variant.IsWidest ? First : Open.size())) {
        Own.Narrower.push_back(Narrower.Variant);
        Own.Examples.push_back(Narrower.Examples.front());
      }
      Open.push_back(std::move(Own));
    }
  }

  void addWide(const Function &F, KernelDecision &Kernel, ArrayRef<Launch> Guards,
               bool IsCooperative) const {
    Kernel.WhyNotWide = !With.AllowsWide  ? Ground::WideSwitchedOff
                        : With.IsPortable ? Ground::WidePortable
                        : IsCooperative   ? Ground::WideCooperative
                                          : whyNotWide(F);
    if (!Kernel.WhyNotWide.empty())
      return;
    for (const auto &[Beside, Guard] : planWide(Guards, Kernel.WhyNotWide)) {
      Kernel.Variants.push_back({WideSlots + Beside + 1, {}, Guard, {}, {}, {}});
      Kernel.Variants.back().IsWide = true;
      Kernel.Variants.back().MayBeStub = With.LinkFollows;
    }
  }

  Error tryOriginals() {
    std::vector<MeasureRequest> Requests;
    for (const Function *F : Originals) {
      const Promise Known =
          compat::lookupOr(Bench.Rest.Promised, F->getName(), {declaredBounds(*F, Device), {}});
      Requests.push_back(
          {F->getName().str(), ExampleLaunch::within(Known.Bounds, Known.Arguments)});
    }
    for (const Subject &S : Open)
      Requests.push_back({S.Original->getName().str(), S.Examples.front()});
    Bench.Rest.Annotate(M);
    std::vector<TrialResult> Stock;
    if (Error E = Bench.measureOriginals(Requests).moveInto(Stock))
      return E;

    RegisterCounts Most{};
    for (const TrialResult &Kernel : Stock) {
      raiseTo(Kernel.CalleeRegisters, Most);
      HasUnknownCallees |= Kernel.Figures.HasDynamicStack;
    }
    if (HasUnknownCallees || With.LinkFollows)
      With.Budget = Most;
    ModuleSlotTracker Slots = compat::slotTracker(M);
    std::vector<Growth> Replacements;
    for (auto [F, Kernel, Before] : zip(Originals, Result.Kernels, Stock)) {
      Kernel.Before = Before.Figures;
      Kernel.Fusions = Before.Fused;
      markFusions(*F, Kernel.Fusions);
      Before.MayWait |= any_of(Kernel.Variants, std::mem_fn(&VariantDecision::KeepsBlocks));
      Kernel.MayWait = Before.MayWait;
      if (Kernel.IsShared && !With.LinkFollows && !With.IsPortable)
        Kernel.Identity = identityOf(*F, Slots);
      const bool Replaces = Kernel.WhyLeftAlone.empty() && mayReplace(Before.Figures, With);
      Refusal Why = whyNoTrials(Before, With);
      if (Why.empty() && (Replaces || !Kernel.Variants.empty()))
        Why = whyNoCopies(*F, Before, With.IsPortable);
      if (Replaces)
        Kernel.WhyLeftAlone = Why;
      if (Replaces && Why.empty() && !F->hasOptNone())
        Replacements.push_back({F});
      for (VariantDecision &Variant : Kernel.Variants)
        if (!Why.empty() && Variant.Status == VariantDecision::Declined && Variant.Why.empty())
          giveUp(Variant, Why, With);
    }
    std::vector<TrialResult> Compiled = Stock;
    if (Error E = tryReplacements(Replacements, Requests, Compiled))
      return E;
    for (auto [Kernel, After] : zip(Result.Kernels, Compiled))
      Kernel.After = After.Figures;
    for (auto [S, Before, After] :
         zip(Open, drop_begin(Stock, Originals.size()), drop_begin(Compiled, Originals.size()))) {
      S.Stock = Before;
      S.ToBeat = After.Figures;
      S.Variant->Before = Before.Figures;
      // Until the link, any call of another file's function may wait.
      S.Variant->KeepsBlocks |= S.Kernel->MayWait && !With.LinkFollows;
    }
    listGuards();
    return Error::success();
  }

  /// \p Compiled has the results of \p Requests, and gets those of the kernels that are replaced.
  Error tryReplacements(ArrayRef<Growth> Growths, ArrayRef<MeasureRequest> Requests,
                        MutableArrayRef<TrialResult> Compiled) {
    if (Growths.empty())
      return Error::success();
    grow(M, Growths, Bench.Rest);
    Bench.Rest.Annotate(M);
    std::vector<MeasureRequest> Own;
    std::vector<size_t> Indices;
    for (const auto &[Index, Request] : enumerate(Requests)) {
      if (const Function *Copy = M.getFunction(Request.Kernel + replacementSuffix())) {
        Own.push_back({Copy->getName().str(), Request.Launch});
        Indices.push_back(Index);
      }
    }
    auto Folded = Bench.measureTogether(Own, HasUnknownCallees);
    if (!Folded)
      return Folded.takeError();
    for (auto [Index, After] : zip_equal(Indices, *Folded)) {
      const bool IsKernels = Index < Originals.size();
      KernelDecision &Kernel =
          IsKernels ? Result.Kernels[Index] : *Open[Index - Originals.size()].Kernel;
      After.Figures.Name = Requests[Index].Kernel;
      if (IsKernels)
        chooseReplacement(Kernel, After, With);
      if (Kernel.IsReplaced)
        Compiled[Index] = After;
    }
    return Error::success();
  }

  /// The back end and its settings decide the results too.
  std::string identityOf(const Function &Kernel, ModuleSlotTracker &Slots) const {
    const std::string Digest = digestOf(Kernel, Slots);
    const TargetMachine &Machine = *Bench.Rest.Machine;
    return Digest.empty()
               ? ""
               : formatv("{0} {1} {2} {3}", Digest, LLVM_VERSION_STRING,
                         static_cast<int>(Machine.getOptLevel()), compat::fusesFreely(Machine))
                     .str();
  }

  void listGuards() {
    std::map<std::pair<StringRef, uint64_t>, HostValues> Longest;
    std::map<std::pair<StringRef, uint64_t>, uint64_t> Factors;
    for (const ModuleDecisions &Other : Input.Others) {
      for (const KernelDecision &Kernel : Other.Kernels) {
        for (const VariantDecision &Variant : Kernel.Variants) {
          if (HostValues &Known = Longest[{Kernel.Name, Variant.Slot}];
              Variant.Passed.startsWith(Known))
            Known = {Variant.Passed.After, Variant.Passed.List};
          if (Variant.Wide.Factor != 0)
            Factors[{Kernel.Name, Variant.Slot}] = Variant.Wide.Factor;
        }
      }
    }
    erase_if(Open, [](const Subject &S) { return !S.Variant->Why.empty(); });
    for (Subject &S : Open) {
      VariantDecision &Variant = *S.Variant;
      S.Guards = Variant.hasFixedGuard()
                     ? guardsWithin(Variant.Guard, S.ToBeat)
                     : guardsToTry(Variant.Guard, S.Stock.Uses, S.ToBeat, With.IsPortable);
      S.Offered =
          Variant.hasFixedGuard() ? Variant.Passed : Longest[{S.Kernel->Name, Variant.Slot}];
      if (Variant.IsWide && !Variant.hasFixedGuard())
        Variant.Wide.Factor = Factors[{S.Kernel->Name, Variant.Slot}];
      if (Variant.IsWide)
        S.Guards.front().Factor =
            Variant.Wide.Factor != 0 ? Variant.Wide.Factor : largestFactor(Variant.Guard);
      // Nothing is known yet of the other file's code, nor of what constants would do to it.
      if (With.LinkFollows && S.Stock.CallsOutside) {
        Variant.Status = VariantDecision::Deferred;
        Variant.Guard = S.Guards.front().Guard;
      }
    }
    erase_if(Open, [](const Subject &S) { return S.Variant->Status == VariantDecision::Deferred; });
  }

  /// Tries each candidate's next guard.
  Error tryVariants() {
    std::vector<Growth> Growths;
    // Variants share nothing with the originals, except through calls of unknown functions.
    std::array<std::vector<MeasureRequest>, 2> Requests;
    for (const Subject &S : Open) {
      const GuardToTry &Next = S.Guards.front();
      const std::string Suffix = S.Variant->suffix(S.Original->getName(), Input.UnitTag);
      Growths.push_back({S.Original, Suffix, Next.Guard,
                         Next.AsksHost || S.Variant->hasFixedGuard() ? S.Offered : HostValues(),
                         Next.Factor, Next.AsksHost, sizeLimitFor(S.ToBeat)});
      if (S.Best)
        S.Best->setName(S.Best->getName() + ".best");
      for (const ExampleLaunch &Example : S.Examples)
        Requests[S.ToBeat.HasDynamicStack].push_back(
            {S.Original->getName().str() + Suffix, Example});
    }
    grow(M, Growths, Bench.Rest);
    Bench.Rest.Annotate(M);
    auto Apart = Bench.measureApart(Requests[0]);
    auto Together = Bench.measureTogether(Requests[1], /*KeepsAllKernels=*/true);
    if (Error E = joinErrors(Apart.takeError(), Together.takeError()))
      return E;
    std::array<ArrayRef<TrialResult>, 2> Results{*Apart, *Together};
    for (auto [S, Grown] : zip_equal(Open, Growths)) {
      ArrayRef<TrialResult> &Rest = Results[S.ToBeat.HasDynamicStack];
      const std::string Name = S.Original->getName().str() + Grown.Suffix;
      Function *Loser = M.getFunction(Name);
      if (S.Variant->IsWide ? chooseWide(S, Rest.front(), With)
                            : choose(S, Rest.take_front(S.Examples.size()), With))
        std::swap(Loser, S.Best);
      LLVM_DEBUG(dbgs() << Name << " for " << Grown.Guard.describe() << ": "
                        << (S.Best ? "pays" : S.Variant->Why.text()) << '\n');
      Rest = Rest.drop_front(S.Examples.size());
      if (Loser)
        Loser->eraseFromParent();
      if (S.Best)
        S.Best->setName(Name);
    }
    erase_if(Open, [](const Subject &S) { return S.Guards.empty(); });
    return Error::success();
  }

  /// Timed variants go last, so that no other takes the place of one that lost.
  void finish(KernelDecision &Kernel) const {
    markSpares(Kernel, With.MinGain);
    markWideSpares(Kernel, With.MinGain);
    for (VariantDecision &Variant : Kernel.Variants) {
      if (Variant.NeedsLink)
        Variant.Status = VariantDecision::Deferred;
      if (!Input.Slower.lookup(Kernel.Name).contains(Variant.Slot))
        continue;
      Variant.Status = VariantDecision::Declined;
      Variant.Why = Ground::MeasuredSlower;
    }
  }

  void abandon(KernelDecision &Kernel) const {
    Kernel.WhyLeftAlone = Ground::TrialFailed;
    Kernel.After = Kernel.Before;
    Kernel.IsReplaced = false;
    for (VariantDecision &Variant : Kernel.Variants)
      giveUp(Variant, Ground::TrialFailed, With);
  }

  Trials &Bench;
  Module &M;
  DeviceModule Device;
  const DecisionInput &Input;
  ChoiceSettings With;
  /// In the order of Result's kernels.
  SmallVector<Function *> Originals;
  StringMap<const HostKernel *> Hosts;
  StringSet<> InGraphs;
  bool HasUnknownCallees = false;
  std::vector<Subject> Open;
  ModuleDecisions Result;
};

} // namespace

ModuleDecisions decide(Trials &Bench, const DecisionInput &Input) {
  return Decider(Bench, Input).run();
}

ModuleDecisions decideOnCopy(const Module &M, const RestOfCompile &Rest,
                             const DecisionInput &Input) {
  LLVMContext Context;
  Context.setDiagnosticHandlerCallBack([](const DiagnosticInfo *, void *) {});
  const std::unique_ptr<Module> Copy =
      cantFail(parseBitcodeFile({bitcodeOf(M, RestOfCompile()), ""}, Context));
  Trials Bench(*Copy, Rest);
  return decide(Bench, Input);
}

ModuleDecisions decideUnsupervised(const Module &M, const RestOfCompile &Rest,
                                   const DecisionInput &Input) {
  if (!canForkSafely())
    return decideOnCopy(M, Rest, Input);
  const auto Work = [&] { return formatv("{0}", toJSON(decideOnCopy(M, Rest, Input))).str(); };
  Expected<std::string> Reply = IsolatedTask(Work, Rest.Deadline).wait();
  if (Reply)
    return cantFail(json::parse<ModuleDecisions>(*Reply));
  ModuleDecisions Failed;
  Failed.Failure = toString(Reply.takeError());
  for (const Function &F : M)
    if (isKernel(F) && !F.isDeclaration())
      Failed.Kernels.push_back(
          {sourceName(F.getName()).str(), Ground::TrialFailed, {}, "", {}, {}, {}});
  return Failed;
}

} // namespace gridfold
