/// \file
/// Launches that the runtime will refuse, as far as host code shows it.
#pragma once

#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/Diagnose/Notes.h"
#include "gridfold/Launch/Launch.h"

namespace gridfold {

/// With its kernel, a finding for each site of which every launch certainly fails. Its text starts
/// with "it". \p StaticLds has the bytes of the kernels that were measured.
std::vector<std::pair<const llvm::Function *, Note>>
findLaunchFaults(llvm::Module &M, llvm::ArrayRef<LaunchSite> Sites,
                 const llvm::StringMap<uint64_t> &StaticLds);

} // namespace gridfold
