/// \file
/// Which variants are worth trying for a kernel's launches.
#pragma once

#include "gridfold/AMDGPU/KernelFigures.h"
#include "gridfold/Launch/Launch.h"
#include "gridfold/Launch/Refusal.h"

namespace gridfold {

inline constexpr size_t MaxVariants = 4;

/// At most MaxVariants guards. Those for the common cases of counted launches come first, and the
/// rest together hold every other valid launch. A guard comes before any that contains it. Block
/// shapes are kept apart first, and then constant arguments.
std::vector<Launch> planVariants(llvm::ArrayRef<LaunchSite> Sites);

/// Makes sure that the last of several guards holds all the launches of the others, and returns
/// whether it does. Counted launches show what is worth having, so their guards stay apart.
bool addWidest(std::vector<Launch> &Guards, llvm::ArrayRef<LaunchSite> Sites);

/// A wide variant for the launches of the \p Guards that have one block, for the first few blocks.
struct WidePlan {
  /// The last of those guards.
  size_t Beside;
  Launch Guard;
};
std::vector<WidePlan> planWide(llvm::ArrayRef<Launch> Guards, Refusal &WhyNone);
/// The most neighbours with which some launch of \p Guard would still fill a small GPU.
uint64_t largestFactor(const Launch &Guard);

/// What a kernel does with its launch.
struct RangeUses {
  /// The integer arguments and fields that are used as sizes or offsets, by place and width alone.
  std::vector<ArgumentFact> Sizes;
  std::vector<uint64_t> Unused;
  /// It reads no id of a higher dimension.
  uint64_t Dimensions = 1;
  /// What it loads from the structures among its arguments.
  std::vector<ArgumentFact> Fields = {};
};

struct GuardToTry {
  Launch Guard;
  /// The host may be asked to compute values for it.
  bool AsksHost = false;
  /// It bounds the block where the launches do not, because the original spills.
  bool BoundsBlock = false;
  /// It is tried if the one before it spills, and not because that failed.
  bool IsForSpills = false;
  /// For a wide variant, the most neighbours in a thread.
  uint64_t Factor = 0;
};

/// \p Guard with each bound on the block that might end \p Original's spills, and last as it is.
std::vector<GuardToTry> guardsWithin(const Launch &Guard, const KernelFigures &Original);

/// First \p Planned, narrowed where it is silent to what nearly every launch satisfies, and then
/// guards that say less. With \p IsPortable, they must hold for SPIR-V.
std::vector<GuardToTry> guardsToTry(Launch Planned, RangeUses Uses, const KernelFigures &Original,
                                    bool IsPortable);

/// What is wrong if every launch of \p Site certainly breaks \p Declared; else empty.
std::string describeViolation(const LaunchSite &Site, const LaunchBounds &Declared);

} // namespace gridfold
