/// \file
/// What was decided about each kernel, and why. Decisions own their strings and outlive the IR.
#pragma once

#include "gridfold/AMDGPU/KernelFigures.h"
#include "gridfold/Launch/Launch.h"
#include "gridfold/Support/JsonFields.h"

namespace gridfold {

struct VariantDecision {
  enum Kind : uint8_t {
    Declined,
    /// It gains nothing here, but exists so that another architecture's copy can be launched.
    Placeholder,
    Pays,
  };
  /// The variant's number, which is the same on every architecture.
  uint64_t Slot = 0;
  Kind Status = Declined;
  /// What the code assumes.
  Launch Guard;
  /// Why the last guard that was given up did not pay.
  std::string Why;
  /// Stock LLVM's original and the variant, at a launch that passes the guard.
  std::optional<KernelFigures> Before;
  std::optional<KernelFigures> After;
};

struct KernelDecision {
  /// The sourceName.
  std::string Name;
  /// If not empty, the kernel itself is compiled as without gridfold.
  std::string WhyLeftAlone;
  std::string WhyNoVariants;
  /// It can reach a device global, of which each module has its own copy.
  bool UsesModuleState = false;
  std::optional<KernelFigures> Before;
  std::optional<KernelFigures> After;
  std::vector<VariantDecision> Variants;
};

/// For one translation unit on one architecture.
struct ModuleDecisions {
  std::string Source;
  std::string Processor;
  /// If not empty, the kernels could not be judged.
  std::string Failure;
  /// Whole lines, as a compiler would print them.
  std::vector<std::string> Warnings;
  std::vector<KernelDecision> Kernels;
  /// The launches of its kernels that a facts file gave.
  std::vector<LaunchSite> GivenSites;
};

/// A variant that launches may take.
struct Route {
  std::string Kernel;
  uint64_t Slot;
  Launch Guard;
  bool UsesModuleState;
};

/// The variants that every architecture holds and at least one gains from, each with a guard that
/// implies what any of them assumes. A kernel's routes are adjacent, in the order to test them.
std::vector<Route> agreeOnRoutes(llvm::ArrayRef<ModuleDecisions> Architectures);

GRIDFOLD_DECLARE_JSON(VariantDecision)
GRIDFOLD_DECLARE_JSON(KernelDecision)
GRIDFOLD_DECLARE_JSON(ModuleDecisions)

} // namespace gridfold
