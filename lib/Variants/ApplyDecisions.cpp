#include "gridfold/Variants/Decide.h"

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Launch/KernelNames.h"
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

constexpr StringLiteral DecisionAttr = "gridfold-variant";
/// The value of attr::Skip on a kernel that nobody asked to leave alone.
constexpr StringLiteral IsStock = "stock";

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

void leaveAlone(Function &Kernel, const Refusal &Why) {
  if (!Kernel.hasFnAttribute(attr::Skip))
    Kernel.addFnAttr(attr::Skip, Why.text());
  remark<OptimizationRemarkMissed>(Kernel, "LeftAlone", " is left alone: " + Why.text());
  ++NumLeftAlone;
}

static void remarkOn(Function &F, const KernelDecision &Kernel) {
  if (!Kernel.WhyLeftAlone.empty())
    leaveAlone(F, Kernel.WhyLeftAlone);
  for (const VariantDecision &Variant : Kernel.Variants) {
    if (Variant.Status == VariantDecision::Pays)
      remark<OptimizationRemark>(F, "Variant", " has a variant for " + Variant.Guard.describe());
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
    if (!Decisions.IsLink || !decisionOn(*F))
      ByName[sourceName(F->getName())].push_back(F);
  std::vector<std::pair<Function *, const KernelDecision *>> Pairs;
  for (const KernelDecision &Kernel : Decisions.Kernels)
    if (!ByName[Kernel.Name].empty())
      remarkOn(*Pairs.emplace_back(ByName[Kernel.Name].pop_back_val(), &Kernel).first, Kernel);
  return Pairs;
}

void applyDecisions(Module &M, const ModuleDecisions &Decisions, const RestOfCompile &Rest,
                    uint64_t UnitTag, bool LinkFollows) {
  struct Copy {
    std::string Original;
    std::string Suffix;
    const VariantDecision *Decision;
  };
  std::vector<Copy> Copies;
  std::vector<Growth> Growths;
  for (const auto &[F, Kernel] : originalsOf(M, Decisions)) {
    markFusions(*F, Kernel->Fusions);
    if (Kernel->IsReplaced)
      Growths.push_back({F});
    else if (!F->hasFnAttribute(attr::Skip))
      F->addFnAttr(attr::Skip, IsStock);
    for (const VariantDecision &Variant : Kernel->Variants) {
      // At a link, the host has registered the variant whatever becomes of it.
      if (Variant.Symbol.empty() && Variant.Status == VariantDecision::Declined)
        continue;
      Copies.push_back({F->getName().str(),
                        Variant.Symbol.empty() ? variantSuffix(UnitTag, Variant.Slot)
                                               : Variant.Symbol.substr(F->getName().size()),
                        &Variant});
      if (Variant.Status == VariantDecision::Pays)
        Growths.push_back({F, Copies.back().Suffix, Variant.Guard, Variant.Passed});
      ++NumVariants;
    }
  }
  grow(M, Growths, Rest);
  for (const auto &[Original, Suffix, Variant] : Copies) {
    if (Variant->Status != VariantDecision::Pays)
      (LinkFollows ? addStub : addPlainCopy)(*M.getFunction(Original), Suffix);
    VariantDecision ForLink = *Variant;
    ForLink.Before = ForLink.After = std::nullopt;
    if (LinkFollows)
      M.getFunction(Original + Suffix)
          ->addFnAttr(DecisionAttr, formatv("{0}", toJSON(ForLink)).str());
  }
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
    if (decisionOn(*Kernel))
      makeStub(*Kernel);
    else if (Kernel->getFnAttribute(attr::Skip).getValueAsString() == IsStock)
      Kernel->removeFnAttr(attr::Skip);
  }
  return true;
}

} // namespace gridfold
