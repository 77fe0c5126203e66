/// \file
/// What was decided about each kernel, and why. Decisions own their strings and outlive the IR.
#pragma once

#include "gridfold/AMDGPU/KernelFigures.h"
#include "gridfold/Launch/HostValue.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Launch/Launch.h"
#include "gridfold/Launch/Refusal.h"
#include "gridfold/Launch/Widening.h"

namespace gridfold {

/// The percentage of a kernel's cost that a variant must save to be worth its code.
inline constexpr double DefaultMinGain = 4;

struct VariantDecision {
  enum Kind : uint8_t {
    Declined,
    /// It gains nothing here, but exists so that another architecture's copy can be launched.
    Placeholder,
    Pays,
    /// A link will optimise the kernel again. The object has a stub, and the link decides.
    Deferred,
  };
  /// The variant's number, which is the same on every architecture.
  uint64_t Slot = 0;
  Kind Status = Declined;
  /// What the code assumes.
  Launch Guard;
  /// Why the last guard that was given up did not pay.
  Refusal Why;
  /// Stock LLVM's original and the variant, at a launch that passes the guard.
  std::optional<KernelFigures> Before;
  std::optional<KernelFigures> After;
  /// At a link, the kernel that an object file holds for it.
  std::string Symbol = {};
  HostValues Passed = {};
  /// It must let as many blocks be resident as its original does, whatever its code shows.
  bool KeepsBlocks = false;
  /// It pays, but on this architecture the kernel's other variants would do without it.
  bool IsSpare = false;
  /// No launch asks for it. It is tried in the hope of replacing several of the others.
  bool IsMerger = false;
  /// The program may have only a stub for it on this architecture, so a guard must ask the runtime.
  bool MayBeStub = false;
  /// These come after a kernel's other variants. Wide is set if this architecture has the code.
  bool IsWide = false;
  Widening Wide = {};

  // These matter only while the choice is made.
  /// It holds the launches of the kernel's other variants.
  bool IsWidest = false;
  /// The figures of that one, at this one's example launch.
  std::optional<KernelFigures> OfWidest = {};
  /// It pays, but only the link can make it.
  bool NeedsLink = false;

  /// At a link of objects, the host's test can no longer be changed.
  bool hasFixedGuard() const { return !Symbol.empty(); }
  /// What its name adds to that of \p Original.
  std::string suffix(llvm::StringRef Original, uint64_t UnitTag) const {
    return hasFixedGuard() ? Symbol.substr(Original.size()) : variantSuffix(UnitTag, Slot);
  }
  void makePlaceholder();
  /// Why launches do not take it.
  Refusal whyUnused() const;
  /// Whether that is worth telling beside the variants that launches ask for.
  bool isMissed() const { return !(IsMerger || IsWide) || Why.Why == Ground::MeasuredSlower; }
};

struct KernelDecision {
  /// The sourceName.
  std::string Name;
  /// Why it is not replaced, if that was considered.
  Refusal WhyLeftAlone;
  Refusal WhyNoVariants;
  /// Two files' copies of a kernel cannot be told apart if they have the same identity on every
  /// architecture. It is empty if this copy may differ from all others.
  std::string Identity;
  std::optional<KernelFigures> Before;
  std::optional<KernelFigures> After;
  std::vector<VariantDecision> Variants;
  /// The launches that its variants were planned for.
  std::vector<LaunchSite> Sites = {};
  /// One of its blocks may wait for another.
  bool MayWait = false;
  /// Each After was read from the output, and is not a trial's prediction.
  bool IsFromOutput = false;
  /// A simplified copy takes the place of the kernel itself.
  bool IsReplaced = false;
  /// See Fusion.h.
  std::string Fusions = {};
  /// Why no wide variant was tried, although others were.
  Refusal WhyNotWide = {};
  /// The machine instructions of all the copies that its trials generated.
  uint64_t Tried = 0;
  /// Other files may have a copy of it. This matters only while the choice is made.
  bool IsShared = false;
};

/// For one translation unit on one architecture.
struct ModuleDecisions {
  std::string Source;
  std::string Processor;
  /// If not empty, a trial failed.
  std::string Failure;
  /// Whole lines, as a compiler would print them.
  std::vector<std::string> Warnings;
  std::vector<KernelDecision> Kernels;
  /// The launches of its kernels that a facts file gave.
  std::vector<LaunchSite> GivenSites;
  /// These were made at a device link.
  bool IsLink = false;
};

/// A variant that launches may take.
struct Route {
  std::string Kernel;
  uint64_t Slot;
  Launch Guard;
  /// The guard asks the runtime for its largest block, which also shows whether it is a stub.
  bool MayBeStub;
  /// Those of the kernel's sites that can make a launch which takes it.
  std::vector<LaunchSite> ReachedFrom = {};
  /// It starts with what each architecture takes.
  HostValues Passed = {};
  /// On every architecture, as many of its blocks can be resident as of the original's.
  bool KeepsBlocks = true;
  /// Some architecture is known to have only a stub, so its launches go on to the later routes.
  bool HasGaps = false;
  Widening Wide = {};
};

/// The variants that every architecture holds, at least one needs, and some launch reaches.
/// Each guard implies what any architecture assumes. A kernel's routes are adjacent, in the order
/// to test them.
std::vector<Route> agreeOnRoutes(llvm::ArrayRef<ModuleDecisions> Architectures);

/// \p Module, without the variants that are not among \p Routes.
ModuleDecisions withOnly(llvm::ArrayRef<Route> Routes, ModuleDecisions Module);
/// For an architecture that cannot wait for the others: it has a stub for all that they may want.
ModuleDecisions withStubs(ModuleDecisions Module);

/// Brings what was decided for a file up to date with the link of that file's kernels.
void adoptFromLink(ModuleDecisions &File, const ModuleDecisions &Link);

GRIDFOLD_DECLARE_JSON(VariantDecision)
GRIDFOLD_DECLARE_JSON(KernelDecision)
GRIDFOLD_DECLARE_JSON(ModuleDecisions)

} // namespace gridfold
