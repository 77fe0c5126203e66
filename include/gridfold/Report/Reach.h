/// \file
/// How many of a project's launch sites would take a variant if one paid.
#pragma once

#include "gridfold/Report/BuildReport.h"

namespace gridfold {

/// A site is one line that launches one kernel, in one compile.
struct Reach {
  uint64_t Sites = 0;
  uint64_t Understood = 0;
  /// Of those, the sites whose block is one of some constant shapes.
  uint64_t WithKnownBlock = 0;
  /// Why the rest are not understood, with the most common first.
  std::vector<std::pair<std::string, uint64_t>> Reasons = {};
};

Reach reachOf(llvm::ArrayRef<const BuildReport *> Builds);
llvm::json::Value toJSON(const Reach &R);
/// A line for the share, and one for each reason.
std::vector<std::string> describe(const Reach &R);

} // namespace gridfold
