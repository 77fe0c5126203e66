/// \file
/// A build's decisions as a flat list.
#pragma once

#include "gridfold/Report/BuildReport.h"

namespace gridfold {

/// A kernel, or one of its variants.
struct BuildEntry {
  const ModuleDecisions *Module;
  const KernelDecision *Kernel;
  const VariantDecision *Variant = nullptr;
  /// The guard that the host tests, if launches can take the variant.
  std::optional<Launch> Guard;
  /// Those of a facts file's counted launches that take it.
  uint64_t Launches = 0;
  std::vector<LaunchSite> ReachedFrom = {};

  /// Only for what is in the output, and has been measured.
  std::optional<ComparedKernel> row() const;
  bool isDeferred() const { return Guard && Variant->Status == VariantDecision::Deferred; }
  /// Such as "variant for block 256 x 1 x 1", or "wide variant for ...".
  std::string describeVariant() const;
  /// How a wide variant is launched.
  std::string describeWidening() const;
  /// For a kernel's own entry. Empty if it has a wide variant, or if none of any kind was tried.
  Refusal WhyNotWide = {};
  /// Such as "a.hip:12, a.hip:40".
  std::string describeSites() const;
};

/// Each kernel is followed by its variants.
std::vector<BuildEntry> entriesOf(const BuildReport &Report);

} // namespace gridfold
