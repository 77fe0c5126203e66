/// \file
/// Compiles a module to learn the back end's own figures for its kernels.
#pragma once

#include "gridfold/AMDGPU/KernelFigures.h"
#include "gridfold/Variants/Fusion.h"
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

struct Measurement {
  KernelFigures Figures;
  /// The most that any function which it may call uses.
  RegisterCounts CalleeRegisters = {};
  Fusions Fused = {};
  /// To global memory, weighted as the cost is.
  double Accesses = 0;
  /// A wide kernel's Figures are those of its fast path, and these are those of its slow one. All
  /// costs are for the work of one of the original's waves.
  std::optional<KernelFigures> Slow = {};
  /// For the original of a wide variant: its first large cost, for ExampleLaunch::Laziest.
  uint64_t LeastCost = 0;
};

/// One for each request, in order. It ruins \p M. Fusions are seen only with \p WatchesFusions.
llvm::Expected<std::vector<Measurement>> measureKernels(llvm::Module &M,
                                                        llvm::TargetMachine &Machine,
                                                        llvm::ArrayRef<MeasureRequest> Requests,
                                                        bool WatchesFusions,
                                                        llvm::SmallString<0> &Object);

} // namespace gridfold
