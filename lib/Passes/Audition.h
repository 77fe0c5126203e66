/// \file
/// Keeps only what pays. More facts usually give better code, but they also change the choices of
/// LLVM's heuristics, so the back end's own figures decide.
#pragma once

#include "TrialRun.h"

namespace gridfold {

/// Marks each kernel that gridfold would make worse, so that every later stage leaves it alone.
/// Returns whether it changed \p M.
bool audition(llvm::Module &M, const RestOfCompile &Rest);

} // namespace gridfold
