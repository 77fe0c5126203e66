/// \file
/// Finds the integers in a kernel that the host could compute as well.
#pragma once

#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/Launch/HostValue.h"

namespace gridfold {

using UniformValues = llvm::DenseMap<const llvm::Value *, HostValue>;

/// Each equals its HostValue, unless it is poison or made from poison.
UniformValues findUniformValues(llvm::Function &Kernel, const DeviceModule &M);

/// Roughly the machine instructions that a wave spends on \p V.
unsigned costOnDevice(const HostValue &V);

} // namespace gridfold
