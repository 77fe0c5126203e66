#include "gridfold/Variants/Decisions.h"

#include "gridfold/Support/JsonFields.h"

#include "llvm/ADT/MapVector.h"

using namespace llvm;

namespace gridfold {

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
        T.Agreed.Guard = *Both;
        T.Agreed.UsesModuleState |= Kernel.UsesModuleState;
        T.Pays |= Variant.Status == VariantDecision::Pays;
        ++T.Holders;
      }
    }
  }
  std::vector<Route> Routes;
  for (const Tally &T : make_second_range(Tallies)) {
    if (!T.Pays || T.Holders != Architectures.size())
      continue;
    auto Position = Routes.end();
    for (auto It = Routes.end(); It != Routes.begin() && It[-1].Kernel == T.Agreed.Kernel; --It)
      if (It[-1].Guard.contains(T.Agreed.Guard))
        Position = It - 1;
    Routes.insert(Position, T.Agreed);
  }
  return Routes;
}

template <> struct JsonFields<VariantDecision> {
  static void visit(auto &V, auto Visit) {
    Visit("slot", V.Slot);
    Visit("status", V.Status);
    Visit("guard", V.Guard);
    Visit("why", V.Why);
    Visit("before", V.Before);
    Visit("after", V.After);
  }
};
GRIDFOLD_DEFINE_JSON(VariantDecision)

template <> struct JsonFields<KernelDecision> {
  static void visit(auto &V, auto Visit) {
    Visit("name", V.Name);
    Visit("why_left_alone", V.WhyLeftAlone);
    Visit("why_no_variants", V.WhyNoVariants);
    Visit("uses_module_state", V.UsesModuleState);
    Visit("before", V.Before);
    Visit("after", V.After);
    Visit("variants", V.Variants);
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
  }
};
GRIDFOLD_DEFINE_JSON(ModuleDecisions)

} // namespace gridfold
