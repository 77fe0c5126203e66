/// \file
/// Shapes a kernel's index arithmetic for the back end, with the ranges that its launch gives.
#pragma once

#include "gridfold/AMDGPU/DeviceModule.h"

namespace gridfold {

/// InstCombine would undo much of this, so it belongs after LLVM's last simplification. It does
/// nothing to a kernel whose grid has no bound.
bool narrowKernel(llvm::Function &Kernel, const DeviceModule &M);

} // namespace gridfold
