/// \file
/// The parts of an explanation.
#pragma once

#include "gridfold/Analysis/BoundsAnalysis.h"
#include "gridfold/Analysis/NeedsAnalysis.h"
#include "gridfold/Diagnose/Notes.h"

namespace gridfold {

/// Nothing if \p F does not need \p I.
std::optional<Note> explainNeed(const llvm::Function &F, Input I, const NeedsAnalysis &Needed);
std::optional<Note> explainAgprs(const llvm::Function &F, const NeedsAnalysis &Needed);
/// What is known of the needs of \p F, but cannot be said to this LLVM's back end.
std::vector<Note> explainOmissions(const llvm::Function &F, const NeedsAnalysis &Needed);

/// The first recursion, call through a pointer or array of variable size below \p Kernel. \p Fixed
/// collects the functions that have none, and saves looking at them again.
std::optional<Note> explainStack(const llvm::Function &Kernel,
                                 llvm::DenseSet<const llvm::Function *> &Fixed);

using AtomicLoops = llvm::DenseMap<const llvm::Function *, std::vector<Note>>;
AtomicLoops explainAtomics(const DeviceModule &M);

/// The facts of \p F, and those of them that its callees lose.
std::vector<Note> explainBounds(const llvm::Function &F, const CallGraph &Calls,
                                const BoundsAnalysis &Bounds);

} // namespace gridfold
