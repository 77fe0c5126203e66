#include "gridfold/Variants/Variant.h"

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Launch/KernelNames.h"

#include "llvm/Analysis/OptimizationRemarkEmitter.h"

using namespace llvm;

namespace gridfold {

template <typename Remark> static void remark(Function &F, StringRef Name, const Twine &Text) {
  OptimizationRemarkEmitter(&F, nullptr).emit([&] {
    return Remark(RemarkPass, Name, &F) << ore::NV("Function", &F) << Text.str();
  });
}

void applyDecisions(Module &M, const ModuleDecisions &Decisions, uint64_t UnitTag) {
  // After a link, file-local kernels can share a source name. They then come in the same order.
  StringMap<SmallVector<Function *, 1>> ByName;
  const SmallVector<Function *> Kernels = kernelsOf(M);
  for (Function *F : reverse(Kernels))
    ByName[sourceName(F->getName())].push_back(F);
  for (const KernelDecision &Kernel : Decisions.Kernels) {
    if (ByName[Kernel.Name].empty())
      continue;
    Function &F = *ByName[Kernel.Name].pop_back_val();
    if (!Kernel.WhyLeftAlone.empty()) {
      F.addFnAttr(attr::Skip);
      remark<OptimizationRemarkMissed>(F, "LeftAlone", " is left alone: " + Kernel.WhyLeftAlone);
    }
    for (const VariantDecision &Variant : Kernel.Variants) {
      if (Variant.Status != VariantDecision::Declined)
        createVariant(F, Variant.Guard, variantSuffix(UnitTag, Variant.Slot));
      if (Variant.Status == VariantDecision::Pays)
        remark<OptimizationRemark>(F, "Variant", " has a variant for " + Variant.Guard.describe());
      else
        remark<OptimizationRemarkMissed>(F, "Variant", " has a variant declined: " + Variant.Why);
    }
  }
}

} // namespace gridfold
