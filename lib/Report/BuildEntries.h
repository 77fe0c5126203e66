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

  /// Only for what is in the output, and has been measured.
  std::optional<ComparedKernel> row() const {
    if (!Variant)
      return Kernel->After ? std::optional(compareKernel(Kernel->Before, Kernel->After))
                           : std::nullopt;
    if (!Guard || Variant->Status != VariantDecision::Pays)
      return std::nullopt;
    return compareKernel(Variant->Before, Variant->After);
  }
  std::string whyDeclined() const {
    return Variant->Status == VariantDecision::Pays ? "another architecture has no such variant"
                                                    : Variant->Why;
  }
};

/// Each kernel is followed by its variants.
std::vector<BuildEntry> entriesOf(const BuildReport &Report);

} // namespace gridfold
