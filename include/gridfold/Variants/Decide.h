/// \file
/// Takes a module through the steps that lead to variants: plan guards (VariantPlan.h), grow copies
/// (Grow.h), measure them (Trial.h) and choose (Choice.h). Dispatch.h then emits the guards.
#pragma once

#include "gridfold/Variants/Choice.h"

#include <set>

namespace gridfold {

struct DecisionInput {
  ChoiceSettings Choice = {};
  /// Empty if the host's launches are not read.
  std::optional<LaunchManifest> Hints = {};
  /// The module is the result of a link.
  bool IsLink = false;
  /// See variantSuffix.
  uint64_t UnitTag = 0;
  /// See GuardSettings.
  bool GraphsAreFixed = false;
  /// What was decided for other architectures. The host passes the same values to all.
  std::vector<ModuleDecisions> Others = {};
  /// If the facts hold a recorded run: the kernels that they give launches for.
  std::optional<std::set<std::string>> Recorded = {};
  /// By kernel, the numbers of the variants that were timed, and lost.
  llvm::StringMap<std::set<uint64_t>> Slower = {};

  /// The host code is finished, so the candidates are the variants that the objects offer.
  bool linksObjects() const { return IsLink && !Hints; }
};

/// Decides which variants pay, and which kernels are replaced. The module must have been through
/// LLVM's optimiser, and is left with the copies that won. If a trial fails, none does.
ModuleDecisions decide(Trials &Bench, const DecisionInput &Input);
/// The same, but neither \p M nor its context sees anything of it.
ModuleDecisions decideOnCopy(const llvm::Module &M, const RestOfCompile &Rest,
                             const DecisionInput &Input);
/// The same where no launcher would survive a trial that crashes, or end one that hangs. It forks,
/// unless this process has threads.
ModuleDecisions decideUnsupervised(const llvm::Module &M, const RestOfCompile &Rest,
                                   const DecisionInput &Input);

/// Gives \p M just the variants of \p Decisions, growing those that it lacks, adds the stubs and
/// the plain copies, and emits remarks about it all. Every other kernel is marked to be left alone.
void applyDecisions(llvm::Module &M, const ModuleDecisions &Decisions, const RestOfCompile &Rest,
                    const DecisionInput &Input);
/// Marks \p Kernel with attr::Skip, whose value then says why, and emits a remark.
void leaveAlone(llvm::Function &Kernel, const Refusal &Why);
/// For a module that another compiler will optimise: it adds the variants as they are.
void addPortableVariants(llvm::Module &M, const ModuleDecisions &Decisions, uint64_t UnitTag);

/// The value of attr::Skip on a kernel that nobody asked to leave alone.
inline constexpr llvm::StringLiteral IsStock = "stock";

/// What applyDecisions left on a variant for a device link to see.
std::optional<VariantDecision> decisionOn(const llvm::Function &Variant);
/// Before a link optimises, it takes away all that would keep the originals from coming out as
/// stock's. applyDecisions must follow, since the variants are only stubs until then.
bool prepareLink(llvm::Module &M);

} // namespace gridfold
