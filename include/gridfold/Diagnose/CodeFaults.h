/// \file
/// Faults in a kernel's code that show without running it.
#pragma once

#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/Diagnose/Notes.h"
#include "gridfold/Launch/Launch.h"

namespace gridfold {

/// An index that overflows in the last block of \p L. There is none unless its sizes are exact.
std::optional<Note> findOverflow(const DeviceModule &M, const llvm::Function &Kernel,
                                 const Launch &L);

/// The ballots and shuffles of \p F, but not of its callees, that are meant for another width of
/// wave. They do no harm in a block of 32 threads or fewer.
std::vector<Note> findWaveFaults(const DeviceModule &M, const llvm::Function &F);

} // namespace gridfold
