/// \file
/// Compiles a module to learn the back end's own figures for its kernels.
#pragma once

#include "gridfold/AMDGPU/KernelFigures.h"
#include "gridfold/Variants/TripCounts.h"

#include "llvm/Target/TargetMachine.h"

namespace gridfold {

/// For the processor that \p M names.
std::unique_ptr<llvm::TargetMachine> createTargetMachine(const llvm::Module &M,
                                                         llvm::CodeGenOptLevel Level);

/// The figures of every kernel, without loop weights. As measureKernels, it ruins \p M.
llvm::Expected<std::vector<KernelFigures>> compileKernels(llvm::Module &M,
                                                          llvm::TargetMachine &Machine);

/// A kernel, and the launch at which its occupancy and its loops are measured.
struct MeasureRequest {
  std::string Kernel;
  ExampleLaunch Launch;
};

/// The figures for each request, in order. Code generation ruins \p M and can abort, so this
/// belongs in a Trial. \p OfCallees gets the most registers that any callee of each kernel uses.
llvm::Expected<std::vector<KernelFigures>>
measureKernels(llvm::Module &M, llvm::CodeGenOptLevel Level,
               llvm::ArrayRef<MeasureRequest> Requests,
               std::vector<RegisterCounts> *OfCallees = nullptr, bool FusesFreely = false);

} // namespace gridfold
