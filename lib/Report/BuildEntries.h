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
  /// Such as "a.hip:12, a.hip:40".
  std::string describeSites() const;
};

/// Each kernel is followed by its variants.
std::vector<BuildEntry> entriesOf(const BuildReport &Report);

} // namespace gridfold
