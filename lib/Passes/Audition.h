/// \file
/// Keeps only what pays. More facts usually give better code, but they also change the choices of
/// LLVM's heuristics, so the back end's own figures decide.
#pragma once

#include "TrialRun.h"
#include "gridfold/Variants/Decisions.h"

namespace gridfold {

struct AuditionInput {
  const LaunchManifest &Hints;
  /// Other architectures are compiled from the same source, and need every name to exist here.
  bool NeedsPlaceholders = false;
};

/// Decides which kernels gridfold would make worse, and which variants pay. \p M is not changed.
ModuleDecisions audition(llvm::Module &M, const RestOfCompile &Rest, const AuditionInput &Input);

} // namespace gridfold
