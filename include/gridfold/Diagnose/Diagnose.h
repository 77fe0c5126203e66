/// \file
/// Turns the analyses' reasons into notes for people.
#pragma once

#include "gridfold/AMDGPU/DeviceModule.h"

#include "gridfold/Diagnose/Notes.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace gridfold {

using FunctionFilter = llvm::function_ref<bool(const llvm::Function &)>;

/// For each function that \p Wanted accepts: what it needs, and what is and is not known about
/// its launches.
ModuleNotes explainModule(const DeviceModule &M, FunctionFilter Wanted);

/// Emits what explainModule says of each kernel as remarks, if any are asked for.
void remarkOnKernels(const DeviceModule &M);

/// The findings that need no back end. Every kernel is listed, and any other function that has one.
ModuleNotes checkModule(const DeviceModule &M);

} // namespace gridfold
