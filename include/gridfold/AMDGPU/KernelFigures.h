/// \file
/// What the back end made of a kernel.
#pragma once

#include "gridfold/Launch/Interval.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/JsonFields.h"

#include "llvm/Support/JSON.h"

#include <optional>
#include <string>
#include <vector>

namespace gridfold {

inline constexpr llvm::StringLiteral HostcallService = "hostcall_buffer";

/// In instructions. A wave's access to scratch moves 256 bytes or more through the cache, in at
/// least as many cycles as four additions take, and something must then wait for it.
inline constexpr unsigned ScratchCost = 8;

/// A stub only holds the name of a variant that was not made. A guard knows it by this bound on its
/// block, a prime that programs have no reason to choose.
inline constexpr uint16_t StubBlockSize = 1021;

/// Vector, accumulator and scalar registers.
using RegisterCounts = std::array<uint64_t, 3>;

inline void raiseTo(const RegisterCounts &AtLeast, RegisterCounts &Counts) {
  for (auto [Least, Count] : llvm::zip_equal(AtLeast, Counts))
    Count = std::max(Least, Count);
}

struct KernelFigures {
  std::string Name;
  /// With its target features, as in "gfx90a:xnack-".
  std::string Processor;
  /// In the kernel and in the functions that it calls directly, each counted once.
  uint64_t Instructions = 0;
  /// Instructions times the trip counts of the loops around them. It needs the IR, so it is 0 for
  /// a kernel that was read from a file.
  uint64_t WeightedInstructions = 0;
  /// Where AGPRs share the register file, they are included.
  uint64_t Vgprs = 0;
  uint64_t Agprs = 0;
  uint64_t Sgprs = 0;
  uint64_t VgprSpills = 0;
  uint64_t SgprSpills = 0;
  uint64_t ScratchBytes = 0;
  uint64_t LdsBytes = 0;
  uint64_t ArgumentBytes = 0;
  uint64_t MaxBlockSize = 0;
  /// Waves per execution unit at BlockSize; 0 if such a launch cannot start.
  uint64_t Occupancy = 0;
  uint64_t BlockSize = 0;
  uint64_t WaveSize = 0;
  bool CuMode = false;
  bool HasHiddenArguments = false;
  /// It recurses, or calls through a pointer or out of the module.
  bool HasDynamicStack = false;
  /// Empty, or the three sizes that every launch must have.
  std::vector<uint64_t> RequiredShape;
  /// What the runtime must set up, such as "hostcall_buffer". Sorted.
  std::vector<std::string> Services;
  /// As WeightedInstructions, with ScratchCost for each access to scratch; or 0 if not known.
  uint64_t Cost = 0;
  /// The same for a launch with small arguments, without the code that its first work-item skips.
  uint64_t ShortCost = 0;
  /// The same as that with null for each pointer that the kernel tests.
  uint64_t NullCost = 0;
  /// The same as ShortCost for the last work-item, which often has nothing to do.
  uint64_t IdleCost = 0;
  /// The same for each of ExampleLaunch::enlarged.
  std::vector<uint64_t> LargeCosts = {};

  uint64_t cost() const { return Cost != 0 ? Cost : WeightedInstructions; }
  uint64_t spills() const { return VgprSpills + SgprSpills; }
  /// The back end counts only the kernel's own spills. A callee's show as scratch.
  bool spillsLessThan(const KernelFigures &Other) const {
    return spills() < Other.spills() || ScratchBytes < Other.ScratchBytes;
  }
  bool isStub() const { return isVariantName(Name) && MaxBlockSize == StubBlockSize; }
  bool operator==(const KernelFigures &) const = default;
};

GRIDFOLD_DECLARE_JSON(KernelFigures)

} // namespace gridfold
