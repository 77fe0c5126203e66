/// \file
/// The steps from the translator's `spir64` IR to AMDGPU IR.
#pragma once

#include "gridfold/Spirv/Spirv.h"

namespace gridfold {

/// A copy with AMDGPU's triple, address spaces, calling conventions and intrinsics.
llvm::Expected<std::unique_ptr<llvm::Module>> retarget(llvm::Module &Spir);

/// Replaces the `__spirv_*` calls of a retargeted module. One that is not known is an error.
llvm::Error lowerBuiltins(llvm::Module &M);

/// Links what the module uses of the libraries, and sets their controls for the processor.
llvm::Error linkDeviceLibraries(llvm::Module &M, const ImportOptions &Options);

} // namespace gridfold
