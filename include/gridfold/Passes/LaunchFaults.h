/// \file
/// Launches that the runtime will refuse or that go wrong, as far as host code shows it.
#pragma once

#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/Diagnose/Notes.h"
#include "gridfold/Launch/Launch.h"

namespace gridfold {

struct LaunchFault {
  const llvm::Function *Kernel;
  /// Its text starts with "it".
  Note Said;
  /// False if no known launch shows that it matters.
  bool IsProven = true;
};

/// A finding for each site of which every launch certainly fails, and for code that assumes the
/// wrong width of wave. \p StaticLds has the bytes of the kernels that were measured.
std::vector<LaunchFault> findLaunchFaults(llvm::Module &M, llvm::ArrayRef<LaunchSite> Sites,
                                          const llvm::StringMap<uint64_t> &StaticLds);

} // namespace gridfold
