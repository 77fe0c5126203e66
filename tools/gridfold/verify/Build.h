/// \file
/// Builds a program twice, with the compiler alone and with `gridfold cc`, to run on the CPU.
#pragma once

#include "Verify.h"
#include "gridfold/AMDGPU/KernelFigures.h"
#include "gridfold/Spirv/Spirv.h"

namespace gridfold {

struct BuildSummary {
  /// The GPU whose code is run, and whether gridfold's code for it comes from SPIR-V.
  std::string Processor;
  std::optional<ImportOptions> FromSpirv;
  llvm::StringMap<KernelFigures> Stock, Folded;
  /// Builds the program without gridfold, for that GPU.
  CommandLine StockCommand;
  /// A device job, if the kernels are to run as the IR that it gives to the back end.
  CommandLine IrJob;
  /// By variant, without its unit's tag.
  llvm::StringMap<std::string> Guards;
};

/// Leaves the program in the workspace as "program", and the files that VerifySettings describes.
llvm::Expected<BuildSummary> buildForCpu(const Plan &P, const VerifyOptions &Options,
                                         Workspace &Space);

/// After buildForCpu, leaves the same files in \p Directory for the program without gridfold.
llvm::Error buildStockForCpu(const BuildSummary &Built, const VerifyOptions &Options,
                             const std::string &Directory, Workspace &Space);

/// Writes those files, and fills in the processor and the figures. \p Stock has the same sources'
/// code objects as \p Folded, and in the same order.
llvm::Error pairDeviceCode(llvm::ArrayRef<std::string> Stock, const std::string &Folded,
                           llvm::StringRef Directory, BuildSummary &Summary);

/// Writes C that defines each of HIP's functions that \p Program names and \p Runtime lacks. So
/// such a function stops the program only if it is called.
llvm::Error defineMissingCalls(llvm::StringRef Program, llvm::StringRef Runtime,
                               llvm::StringRef Output);

} // namespace gridfold
