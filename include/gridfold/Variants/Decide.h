/// \file
/// Takes a module through the steps that lead to variants: plan candidates (VariantPlan.h), build
/// them (Variant.h), measure them (Trial.h) and choose (Choice.h). Dispatch.h then emits guards.
#pragma once

#include "gridfold/Variants/Decisions.h"
#include "gridfold/Variants/Trial.h"

namespace gridfold {

struct DecisionInput {
  /// Null if the host's launches are not read.
  const LaunchManifest *Hints = nullptr;
  /// Other architectures are compiled from the same source, and may need every name to exist here.
  bool NeedsPlaceholders = false;
  /// The module will be linked with other device code, or is the result of that link. There, the
  /// candidates are the variants that the object files hold.
  bool LinkFollows = false;
  bool IsLink = false;
  /// What was decided for other architectures. The host passes the same values to all.
  llvm::ArrayRef<ModuleDecisions> Others = {};
  /// The variants will be built from another module, as SPIR-V, and so end before they are
  /// narrowed.
  bool IsPortable = false;
  double MinGain = DefaultMinGain;
  /// If the facts hold a recorded run: the launches that they give for this module.
  const std::vector<LaunchSite> *Recorded = nullptr;
  /// Whether a kernel's variant of this number was timed, and lost.
  llvm::function_ref<bool(llvm::StringRef Kernel, uint64_t Slot)> IsSlower = {};
  /// See GuardSettings.
  bool GraphsAreFixed = false;
};

/// Decides which variants pay, and which kernels are replaced. \p M must have been through LLVM's
/// optimiser, and only has its fusions marked. If a trial fails, every kernel is left alone.
ModuleDecisions decide(llvm::Module &M, const RestOfCompile &Rest, const DecisionInput &Input);

/// Grows what was decided, adds the stubs and the plain copies, and emits remarks about it all.
/// Every other kernel is marked to be left alone.
void applyDecisions(llvm::Module &M, const ModuleDecisions &Decisions, const RestOfCompile &Rest,
                    uint64_t UnitTag = 0, bool LinkFollows = false);
/// Marks \p Kernel with attr::Skip, whose value then says why, and emits a remark.
void leaveAlone(llvm::Function &Kernel, const Refusal &Why);
/// For a module that another compiler will optimise: it adds the variants as they are.
void addPortableVariants(llvm::Module &M, const ModuleDecisions &Decisions, uint64_t UnitTag);

/// What applyDecisions left on a variant for a device link to see.
std::optional<VariantDecision> decisionOn(const llvm::Function &Variant);
/// Before a link optimises, it takes away all that would keep the originals from coming out as
/// stock's. applyDecisions must follow, since the variants are only stubs until then.
bool prepareLink(llvm::Module &M);

} // namespace gridfold
