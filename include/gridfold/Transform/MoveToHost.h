/// \file
/// Lets a variant take from the host what each of its waves would otherwise compute.
#pragma once

#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/Launch/HostValue.h"

namespace gridfold {

/// States that every launch of \p Kernel comes with \p Values. With \p MayAskForMore, as in a
/// trial, the kernel adds whatever else it could use.
void offerHostValues(llvm::Function &Kernel, HostValues Values, bool MayAskForMore);

/// Replaces \p Kernel by one that has a parameter for each value on offer, and uses them. Like
/// narrowing, it belongs after LLVM's last simplification.
bool moveToHost(llvm::Function &Kernel, const DeviceModule &M);

bool hasRoomForValues(const llvm::Function &Kernel);
/// Replaces \p Old by a function that has a further parameter for each of \p Added.
llvm::Function &withParameters(llvm::Function &Old, llvm::ArrayRef<HostValue> Added);

/// The host will pass no more than \p Kernel has asked for so far, whatever optimises it later.
void endOffer(llvm::Function &Kernel);
/// What \p Kernel was offered, and what it has asked for since.
HostValues hostValuesOf(const llvm::Function &Kernel);

} // namespace gridfold
