/// \file
/// One registered bundle of device code, and the launches that the runtime refuses for it.
#pragma once

#include "HipAbi.h"
#include "gridfold/AMDGPU/CodeObject.h"
#include "gridfold/Emulator/Program.h"

namespace gridfold {

struct DeviceUnit {
  /// Takes the code object that `gridfold verify` has paired or, if that built nothing, the first
  /// for the settings' processor. If they name none, it becomes that of this code.
  void readFigures(VerifySettings *Settings);
  /// Of the explicit ones. Nothing if there is no code object to tell.
  std::optional<std::vector<size_t>> argumentSizes(llvm::StringRef Kernel);
  /// Where there is no machine code to read, those of a kernel that needs nothing.
  const KernelFigures &figuresOf(llvm::StringRef Kernel, bool OfStock = false) const;

  /// In order of registration.
  unsigned Number;
  /// Null once it has been read.
  const char *Bundle;
  /// By kernel, the handle that this unit offered it for, whether or not it was the first to.
  llvm::StringMap<const void *> Handles = {};
  llvm::StringMap<KernelFigures> Figures = {}, StockFigures = {};
  /// The path of its files without their endings; empty if `gridfold verify` did not compile it.
  std::string Stem = {};
  /// Its code object.
  std::string Object = {};
  llvm::StringMap<std::vector<KernelArgument>> Arguments = {};
  std::string WhyNotLoaded = {};
  GlobalAddresses Globals = {};
  /// They are one for a program that was already built.
  std::shared_ptr<Engine> Stock = {}, Folded = {};
  /// For machine code, stock's IR, if that can be loaded.
  std::unique_ptr<Program> Tracer = {};
};

/// A kernel or a device global, as host code registered it.
struct Symbol {
  std::string Name;
  DeviceUnit *Unit;
  size_t Size = 0;
};

struct LaunchError {
  hipError_t Status = hipSuccess;
  std::string Why = {};
};
LaunchError refusalOf(const hipLaunchConfig_t &Launch, const KernelFigures &Kernel);

} // namespace gridfold
