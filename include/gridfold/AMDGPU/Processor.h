/// \file
/// What differs between AMD GPUs. LLVM does not install its own subtarget headers, so this is
/// derived from the feature bits that it does expose.
#pragma once

#include "llvm/ADT/StringRef.h"

#include "gridfold/AMDGPU/KernelFigures.h"
#include "llvm/MC/TargetRegistry.h"

#include <cstdint>

namespace gridfold {

inline constexpr llvm::StringLiteral HsaTriple = "amdgcn-amd-amdhsa";

inline constexpr llvm::StringLiteral TargetCpuAttr = "target-cpu";
inline constexpr llvm::StringLiteral TargetFeaturesAttr = "target-features";

/// LLVM's AMDGCN target, with all of its parts initialised.
const llvm::Target &amdgcnTarget();

bool isKnownProcessor(llvm::StringRef Name);

/// The resources of a kernel that limit how many of its waves run at once.
struct ResourceUse {
  /// Vector registers to allocate; where the file is shared with AGPRs, these are included.
  uint32_t Vgprs = 0;
  uint32_t Sgprs = 0;
  uint32_t LdsBytes = 0;
  /// Work-items in a work-group.
  uint32_t BlockSize = 1;

  static ResourceUse of(const KernelFigures &K) {
    return {saturate32(K.Vgprs), saturate32(K.Sgprs), saturate32(K.LdsBytes),
            saturate32(K.BlockSize)};
  }
};

struct Processor {
  /// \p Features is a "target-features" string. An empty or unknown \p Name gives the properties
  /// that are safe on any processor.
  static Processor get(llvm::StringRef Name, llvm::StringRef Features = "");

  /// The processor and the mode that \p K was compiled for.
  static Processor of(const KernelFigures &K);

  /// Casts to flat pointers, and tests of them, need no input (gfx9 and later).
  bool HasApertureRegisters = false;
  /// A trap needs no queue pointer (gfx9 and later).
  bool HasDoorbellId = false;
  /// AGPRs and VGPRs share one register file, which `amdgpu-agpr-alloc` divides.
  bool SharesAgprFile = false;
  bool HasClusters = false;
  /// It can start a wave with its first arguments in registers.
  bool PreloadsArguments = false;
  /// False if no processor was named: the code may end up on any.
  bool IsKnown = false;
  uint32_t Major = 0;
  uint32_t WaveSize = 32;
  uint32_t MaxWavesPerEu = 10;
  uint32_t EusPerCu = 4;
  uint32_t VgprFile = 256;
  uint32_t VgprGranule = 4;
  /// The LDS that the work-groups on those execution units share.
  uint32_t LdsBytes = 0;
  uint32_t MaxBarriers = 16;
  /// The most that one work-item, with its AGPRs if they share the file, and one work-group can
  /// have.
  uint32_t MaxVgprs = 256;
  uint32_t MaxGroupLds = 0;
  /// The bytes of scratch that the hardware can give one work-item.
  uint32_t MaxScratch = 0;

  /// The waves that each execution unit must hold for one block to start.
  uint32_t minWavesPerEu(uint32_t BlockSize) const;
  /// The vector registers that a work-item of such a block can have.
  uint32_t vgprBudget(uint32_t BlockSize) const;

  /// Waves per execution unit that can be resident; 0 if not even one work-group fits.
  uint32_t occupancy(const ResourceUse &Use) const;
  /// What keeps that from being higher: "VGPRs", "SGPRs", "LDS", "block size" or "hardware".
  llvm::StringRef occupancyLimit(const ResourceUse &Use) const;

  /// Why the runtime refuses a launch with these sizes, whatever the kernel; empty if it does not.
  std::string whyRefused(const Dim3<uint32_t> &Grid, const Dim3<uint32_t> &Block) const;
  std::string whyNoRoom(uint64_t StaticLds, uint64_t DynamicLds) const;
};

} // namespace gridfold
