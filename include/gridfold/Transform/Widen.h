/// \file
/// Turns a copy of a kernel into one whose threads each do the work of several; see Widening.h.
///
/// A wave first tests whether all of its neighbours take the same way through the kernel's bounds
/// checks. If so it takes the *fast path*, which runs them in step. Otherwise it takes the *slow
/// path*, which runs the original's code once for each of the original's waves.
#pragma once

#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/Launch/HostValue.h"
#include "gridfold/Launch/Refusal.h"
#include "gridfold/Launch/Widening.h"

namespace gridfold {

/// What in \p Kernel could show which lane is which, or cannot be had once for each neighbour.
Refusal whyNotWide(const llvm::Function &Kernel);

/// It has LDS or a barrier. A wide block then holds one of the original's, and has no slow path.
bool worksAsBlock(const llvm::Function &Kernel);

/// Asks for at most \p Factor neighbours in each thread. \p Kernel must promise one block shape.
void askForWidening(llvm::Function &Kernel, uint64_t Factor);
bool awaitsWidening(const llvm::Function &F);

/// Replaces \p Kernel, whose launch bounds must have been folded in, or else empties it.
void widen(llvm::Function &Kernel, const DeviceModule &M);

/// What became of the request. The Factor is 0 unless it was met.
Widening wideningOf(const llvm::Function &Kernel);
Refusal whyNotWidened(const llvm::Function &Kernel);
/// What the host could check so that at most about half of the waves take the slow path.
std::optional<std::vector<HostValue>> rareEdgesOf(const llvm::Function &Kernel);

bool startsSlowPath(const llvm::Instruction &I);

} // namespace gridfold
