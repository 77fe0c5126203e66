#include "gridfold/Variants/Variant.h"

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Transform/MoveToHost.h"

#include "llvm/ADT/Statistic.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Support/FormatVariadic.h"

#define DEBUG_TYPE "gridfold-variants"
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
STATISTIC(NumVariants, "Copies of kernels that were added");
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
STATISTIC(NumLeftAlone, "Kernels that are compiled as without gridfold");

using namespace llvm;

namespace gridfold {

template <typename Remark> static void remark(Function &F, StringRef Name, const Twine &Text) {
  OptimizationRemarkEmitter(&F, nullptr).emit([&] {
    return Remark(RemarkPass, Name, &F) << ore::NV("Function", &F) << Text.str();
  });
}

std::optional<VariantDecision> decisionOn(const Function &Variant) {
  if (!Variant.hasFnAttribute(DecisionAttr))
    return std::nullopt;
  return expectedToOptional(
      json::parse<VariantDecision>(Variant.getFnAttribute(DecisionAttr).getValueAsString()));
}

bool isSpecialized(const Function &Variant) {
  const std::optional<VariantDecision> Earlier = decisionOn(Variant);
  return Earlier && Earlier->Status == VariantDecision::Pays;
}

/// The host has registered the variant, so one that no longer pays becomes a plain copy.
static void applyAtLink(Function &Kernel, const VariantDecision &Variant) {
  const bool Pays = Variant.Status == VariantDecision::Pays;
  if (Pays && isSpecialized(*Kernel.getParent()->getFunction(Variant.Symbol)))
    return;
  createVariant(Kernel, Pays ? Variant.Guard : Launch(),
                StringRef(Variant.Symbol).substr(Kernel.getName().size()));
}

static void addVariant(Function &Kernel, const VariantDecision &Variant, uint64_t UnitTag) {
  const bool IsDeferred = Variant.Status == VariantDecision::Deferred;
  Function *Copy = createVariant(Kernel, IsDeferred ? Launch() : Variant.Guard,
                                 variantSuffix(UnitTag, Variant.Slot));
  offerHostValues(*Copy, Variant.Passed, /*MayAskForMore=*/false);
  VariantDecision ForLink{Variant.Slot, Variant.Status, Variant.Guard, Variant.Why, {}, {}};
  ForLink.KeepsBlocks = Variant.KeepsBlocks;
  if (UnitTag != 0)
    Copy->addFnAttr(DecisionAttr, formatv("{0}", toJSON(ForLink)).str());
  ++NumVariants;
}

void applyDecisions(Module &M, const ModuleDecisions &Decisions, uint64_t UnitTag) {
  // After a link, file-local kernels can share a source name. They then come in the same order.
  StringMap<SmallVector<Function *, 1>> ByName;
  const SmallVector<Function *> Kernels = kernelsOf(M);
  for (Function *F : reverse(Kernels))
    if (!Decisions.IsLink || !decisionOn(*F))
      ByName[sourceName(F->getName())].push_back(F);
  for (const KernelDecision &Kernel : Decisions.Kernels) {
    if (ByName[Kernel.Name].empty())
      continue;
    Function &F = *ByName[Kernel.Name].pop_back_val();
    if (!Kernel.WhyLeftAlone.empty()) {
      F.addFnAttr(attr::Skip);
      remark<OptimizationRemarkMissed>(F, "LeftAlone", " is left alone: " + Kernel.WhyLeftAlone);
      ++NumLeftAlone;
    }
    for (const VariantDecision &Variant : Kernel.Variants) {
      if (!Variant.Symbol.empty())
        applyAtLink(F, Variant);
      else if (Variant.Status != VariantDecision::Declined)
        addVariant(F, Variant, UnitTag);
      if (Variant.Status == VariantDecision::Pays)
        remark<OptimizationRemark>(F, "Variant", " has a variant for " + Variant.Guard.describe());
      else if (Variant.Status != VariantDecision::Deferred && Variant.isMissed())
        remark<OptimizationRemarkMissed>(F, "Variant", " has a variant declined: " + Variant.Why);
    }
  }
}

} // namespace gridfold
