#include "gridfold/Variants/Decisions.h"

#include "gridfold/Support/JsonFields.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"

using namespace llvm;

namespace gridfold {

/// Whether a launch of \p Site can pass \p Guard without being taken by an \p Earlier route.
static bool reaches(const LaunchSite &Site, const Launch &Guard, ArrayRef<Route> Earlier) {
  return any_of(Site.Launches, [&](const Launch &L) {
    const std::optional<Launch> Passing = L.meet(Guard);
    return Passing && none_of(Earlier, [&](const Route &R) {
             return !R.HasGaps && R.Wide.Factor == 0 && Passing->meet(R.Guard) == Passing;
           });
  });
}

Refusal VariantDecision::whyUnused() const {
  return (Status == Pays || Status == Deferred) && !IsSpare ? Ground::Unreached : Why;
}

void VariantDecision::makePlaceholder() {
  Status = Placeholder;
  Guard = {};
  Passed = {};
  After.reset();
  Wide = {};
  // A plain copy would be wrong for a wide launch.
  MayBeStub |= IsWide;
}

std::vector<Route> agreeOnRoutes(ArrayRef<ModuleDecisions> Architectures) {
  struct Tally {
    Route Agreed;
    size_t Holders = 0;
    bool Pays = false;
  };
  MapVector<std::pair<StringRef, uint64_t>, Tally> Tallies;
  for (const ModuleDecisions &Module : Architectures) {
    for (const KernelDecision &Kernel : Module.Kernels) {
      for (const VariantDecision &Variant : Kernel.Variants) {
        Tally &T =
            Tallies.insert({{Kernel.Name, Variant.Slot}, {{Kernel.Name, Variant.Slot, {}, false}}})
                .first->second;
        const std::optional<Launch> Both = T.Agreed.Guard.meet(Variant.Guard);
        if (Variant.Status == VariantDecision::Declined || !Both)
          continue;
        if (T.Agreed.Wide.Factor == 0)
          T.Agreed.Wide = Variant.Wide;
        if (Variant.Wide.Factor != 0 && Variant.Wide != T.Agreed.Wide)
          continue;
        HostValues &Passed = T.Agreed.Passed;
        if (!Variant.Passed.List.empty() && Variant.Passed.startsWith(Passed))
          Passed = {Variant.Passed.After, Variant.Passed.List, Passed.Conditions};
        if (!Passed.startsWith(Variant.Passed))
          continue;
        append_range(Passed.Conditions, Variant.Passed.Conditions);
        T.Agreed.Guard = *Both;
        T.Agreed.MayBeStub |= Variant.MayBeStub;
        T.Agreed.HasGaps |= Variant.MayBeStub && Variant.Status == VariantDecision::Placeholder;
        T.Agreed.ReachedFrom = Kernel.Sites;
        T.Agreed.KeepsBlocks &= Variant.KeepsBlocks;
        T.Pays |= Variant.Status != VariantDecision::Placeholder && !Variant.IsSpare;
        ++T.Holders;
      }
    }
  }
  std::vector<Route> Routes;
  for (const Tally &T : make_second_range(Tallies)) {
    // A guard could not tell a variant for such a block from a stub.
    if (!T.Pays || T.Holders != Architectures.size() ||
        (T.Agreed.MayBeStub && T.Agreed.Guard.bounds().tightened()->Flat.Max == StubBlockSize))
      continue;
    auto Position = Routes.end();
    for (auto It = Routes.end(); It != Routes.begin() && It[-1].Kernel == T.Agreed.Kernel; --It)
      if (T.Agreed.Wide.Factor != 0 || It[-1].Guard.contains(T.Agreed.Guard))
        Position = It - 1;
    Routes.insert(Position, T.Agreed);
  }

  std::vector<Route> Reached;
  for (Route &R : Routes) {
    const bool AreSitesKnown = !R.ReachedFrom.empty();
    const auto OfOthers =
        find_if(reverse(Reached), [&](const Route &E) { return E.Kernel != R.Kernel; });
    const auto Earlier = ArrayRef(Reached).take_back(OfOthers - Reached.rbegin());
    erase_if(R.ReachedFrom, [&](const LaunchSite &S) { return !reaches(S, R.Guard, Earlier); });
    if (!AreSitesKnown || !R.ReachedFrom.empty())
      Reached.push_back(std::move(R));
  }
  return Reached;
}

ModuleDecisions withOnly(ArrayRef<Route> Routes, ModuleDecisions Module) {
  DenseSet<std::pair<StringRef, uint64_t>> Routed;
  for (const Route &R : Routes)
    Routed.insert({R.Kernel, R.Slot});
  for (KernelDecision &Kernel : Module.Kernels) {
    for (VariantDecision &Variant : Kernel.Variants) {
      if (Routed.contains({Kernel.Name, Variant.Slot}))
        continue;
      Variant.Why = Variant.whyUnused();
      Variant.Status = VariantDecision::Declined;
    }
  }
  return Module;
}

ModuleDecisions withStubs(ModuleDecisions Module) {
  for (KernelDecision &Kernel : Module.Kernels) {
    for (VariantDecision &Variant : Kernel.Variants) {
      if (Variant.Status != VariantDecision::Declined)
        continue;
      Variant.makePlaceholder();
      Variant.MayBeStub = true;
    }
  }
  return Module;
}

void adoptFromLink(ModuleDecisions &File, const ModuleDecisions &Link) {
  StringMap<const KernelDecision *> ByName;
  for (const KernelDecision &Kernel : Link.Kernels)
    ByName[Kernel.Name] = &Kernel;
  for (KernelDecision &Kernel : File.Kernels) {
    const KernelDecision *Linked = ByName.lookup(Kernel.Name);
    if (!Linked)
      continue;
    Kernel.Before = Linked->Before;
    Kernel.After = Linked->After;
    Kernel.WhyLeftAlone = Linked->WhyLeftAlone;
    Kernel.Tried += Linked->Tried;
    for (VariantDecision &Variant : Kernel.Variants)
      for (const VariantDecision &Made : Linked->Variants)
        if (const uint64_t Slot = Variant.Slot;
            StringRef(Made.Symbol).rsplit('.').second == std::to_string(Slot))
          (Variant = Made).Slot = Slot;
  }
}

template <> struct JsonFields<VariantDecision> {
  static void visit(auto &V, auto Visit) {
    Visit("slot", V.Slot);
    Visit("status", V.Status);
    Visit("guard", V.Guard);
    Visit("why", V.Why);
    Visit("before", V.Before);
    Visit("after", V.After);
    Visit("symbol", V.Symbol);
    Visit("passed", V.Passed);
    Visit("keeps_blocks", V.KeepsBlocks);
    Visit("spare", V.IsSpare);
    Visit("merger", V.IsMerger);
    Visit("may_be_stub", V.MayBeStub);
    Visit("is_wide", V.IsWide);
    Visit("wide", V.Wide);
  }
};
GRIDFOLD_DEFINE_JSON(VariantDecision)

template <> struct JsonFields<KernelDecision> {
  static void visit(auto &V, auto Visit) {
    Visit("name", V.Name);
    Visit("why_left_alone", V.WhyLeftAlone);
    Visit("why_no_variants", V.WhyNoVariants);
    Visit("identity", V.Identity);
    Visit("before", V.Before);
    Visit("after", V.After);
    Visit("variants", V.Variants);
    Visit("sites", V.Sites);
    Visit("may_wait", V.MayWait);
    Visit("from_output", V.IsFromOutput);
    Visit("replaced", V.IsReplaced);
    Visit("fusions", V.Fusions);
    Visit("tried", V.Tried);
    Visit("why_not_wide", V.WhyNotWide);
  }
};
GRIDFOLD_DEFINE_JSON(KernelDecision)

template <> struct JsonFields<ModuleDecisions> {
  static void visit(auto &V, auto Visit) {
    Visit("source", V.Source);
    Visit("processor", V.Processor);
    Visit("failure", V.Failure);
    Visit("warnings", V.Warnings);
    Visit("given_sites", V.GivenSites);
    Visit("kernels", V.Kernels);
    Visit("link", V.IsLink);
  }
};
GRIDFOLD_DEFINE_JSON(ModuleDecisions)

} // namespace gridfold
