#include "gridfold/Variants/Decide.h"

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/RunPasses.h"
#include "gridfold/Transform/IntegerEdges.h"
#include "gridfold/Variants/Variant.h"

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

/// A link may get objects from other releases, so a new meaning needs a new name.
static StringRef decisionAttr(const Function &Variant) {
  return isWideName(Variant.getName()) ? "gridfold-wide-offer" : "gridfold-offer";
}

template <typename Remark> static void remark(Function &F, StringRef Name, const Twine &Text) {
  OptimizationRemarkEmitter(&F, nullptr).emit([&] {
    return Remark(RemarkPass, Name, &F) << ore::NV("Function", &F) << Text.str();
  });
}

static bool isStock(const Function &Kernel) {
  return Kernel.getFnAttribute(attr::Skip).getValueAsString() == IsStock;
}

std::optional<VariantDecision> decisionOn(const Function &Variant) {
  if (!Variant.hasFnAttribute(decisionAttr(Variant)))
    return std::nullopt;
  return expectedToOptional(json::parse<VariantDecision>(
      Variant.getFnAttribute(decisionAttr(Variant)).getValueAsString()));
}

void leaveAlone(Function &Kernel, const Refusal &Why) {
  if (!Kernel.hasFnAttribute(attr::Skip) || isStock(Kernel))
    Kernel.addFnAttr(attr::Skip, Why.text());
  remark<OptimizationRemarkMissed>(Kernel, "LeftAlone", " is left alone: " + Why.text());
  ++NumLeftAlone;
}

static void remarkOn(Function &F, const KernelDecision &Kernel) {
  if (!Kernel.WhyLeftAlone.empty())
    leaveAlone(F, Kernel.WhyLeftAlone);
  for (const VariantDecision &Variant : Kernel.Variants) {
    if (Variant.Status == VariantDecision::Pays)
      remark<OptimizationRemark>(F, "Variant",
                                 Twine(" has a ") + (Variant.IsWide ? "wide " : "") +
                                     "variant for " + Variant.Guard.describe());
    else if (Variant.Status != VariantDecision::Deferred && Variant.isMissed())
      remark<OptimizationRemarkMissed>(F, "Variant",
                                       " has a variant declined: " + Variant.Why.text());
  }
}

static std::vector<std::pair<Function *, const KernelDecision *>>
originalsOf(Module &M, const ModuleDecisions &Decisions) {
  // After a link, file-local kernels can share a source name. They then come in the same order.
  StringMap<SmallVector<Function *, 1>> ByName;
  const SmallVector<Function *> Kernels = kernelsOf(M);
  for (Function *F : reverse(Kernels))
    if (!isVariantName(F->getName()))
      ByName[sourceName(F->getName())].push_back(F);
  std::vector<std::pair<Function *, const KernelDecision *>> Pairs;
  for (const KernelDecision &Kernel : Decisions.Kernels)
    if (!ByName[Kernel.Name].empty())
      remarkOn(*Pairs.emplace_back(ByName[Kernel.Name].pop_back_val(), &Kernel).first, Kernel);
  return Pairs;
}

static Function *takePlace(Function &Copy, Function &Original) {
  Copy.setLinkage(Original.getLinkage());
  Copy.setVisibility(Original.getVisibility());
  Copy.setDSOLocal(Original.isDSOLocal());
  Copy.setComdat(Original.getComdat());
  Copy.takeName(&Original);
  Copy.removeFromParent();
  Original.getParent()->getFunctionList().insert(Original.getIterator(), &Copy);
  Original.replaceAllUsesWith(&Copy);
  Original.eraseFromParent();
  return &Copy;
}

void applyDecisions(Module &M, const ModuleDecisions &Decisions, const RestOfCompile &Rest,
                    const DecisionInput &Input) {
  const auto Originals = originalsOf(M, Decisions);
  std::vector<Growth> Missing;
  // Drops what a trial left unless it is wanted, and grows what is wanted unless a trial left it.
  const auto Settle = [&](bool IsWanted, Growth G) {
    Function *Left = M.getFunction(G.Original->getName().str() + G.Suffix);
    if (Left && (!IsWanted || decisionOn(*Left)))
      std::exchange(Left, nullptr)->eraseFromParent();
    if (IsWanted && !Left)
      Missing.push_back(std::move(G));
  };
  for (const auto &[F, Kernel] : Originals) {
    markFusions(*F, Kernel->Fusions);
    if (!F->hasFnAttribute(attr::Skip))
      F->addFnAttr(attr::Skip, IsStock);
    Settle(Kernel->IsReplaced, {F});
    for (const VariantDecision &Variant : Kernel->Variants)
      Settle(Variant.Status == VariantDecision::Pays,
             {F, Variant.suffix(F->getName(), Input.UnitTag), Variant.Guard, Variant.Passed,
              Variant.Wide.Factor});
  }
  grow(M, Missing, Rest);
  for (auto [F, Kernel] : Originals) {
    if (Kernel->IsReplaced)
      F = takePlace(*M.getFunction(F->getName().str() + replacementSuffix()), *F);
    for (VariantDecision Variant : Kernel->Variants) {
      // At a link, the host has registered the variant whatever becomes of it.
      if (!Variant.hasFixedGuard() && Variant.Status == VariantDecision::Declined)
        continue;
      NumVariants += Variant.Status == VariantDecision::Pays || !Variant.MayBeStub ? 1 : 0;
      const std::string Suffix = Variant.suffix(F->getName(), Input.UnitTag);
      if (Variant.Status != VariantDecision::Pays)
        (Variant.MayBeStub ? addStub : addPlainCopy)(*F, Suffix);
      Variant.Before = Variant.After = std::nullopt;
      if (Function *Offer = M.getFunction(F->getName().str() + Suffix); Input.Choice.LinkFollows)
        Offer->addFnAttr(decisionAttr(*Offer), formatv("{0}", toJSON(Variant)).str());
    }
  }
  runPipeline("globaldce", M);
}

void addPortableVariants(Module &M, const ModuleDecisions &Decisions, uint64_t UnitTag) {
  for (const auto &[F, Kernel] : originalsOf(M, Decisions)) {
    for (const VariantDecision &Variant : Kernel->Variants) {
      if (Variant.Status == VariantDecision::Declined)
        continue;
      const SmallVector<Function *> Tree = copyWithCallees(F, variantSuffix(UnitTag, Variant.Slot));
      if (Variant.Status != VariantDecision::Pays)
        continue;
      for (Function *Each : Tree)
        defineIntegerEdges(*Each);
      assumeGuard(*Tree.front(), Variant.Guard);
    }
  }
}

bool prepareLink(Module &M) {
  for (Function *Kernel : kernelsOf(M)) {
    if (const Attribute Decision = Kernel->getFnAttribute(decisionAttr(*Kernel));
        decisionOn(*Kernel))
      addStub(*Kernel, "")->addFnAttr(Decision);
    else if (isStock(*Kernel))
      Kernel->removeFnAttr(attr::Skip);
  }
  return true;
}

} // namespace gridfold
