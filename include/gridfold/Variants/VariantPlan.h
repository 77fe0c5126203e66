/// \file
/// Which variants are worth trying for a kernel's launches.
#pragma once

#include "gridfold/Launch/Launch.h"

namespace gridfold {

inline constexpr size_t MaxVariants = 4;

/// At most MaxVariants guards. Those for the common cases of counted launches come first, and the
/// rest together hold every other valid launch. A guard comes before any that contains it. Block
/// shapes are kept apart first, and then constant arguments.
std::vector<Launch> planVariants(llvm::ArrayRef<LaunchSite> Sites);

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

/// \p Guard, narrowed where it is silent to what nearly every launch satisfies.
Launch withUsualRanges(Launch Guard, const RangeUses &Uses);

/// The next guard to try when a variant for \p Guard does not pay: it holds more launches.
std::optional<Launch> weaken(Launch Guard);

/// What is wrong if every launch of \p Site certainly breaks \p Declared; else empty.
std::string describeViolation(const LaunchSite &Site, const LaunchBounds &Declared);

} // namespace gridfold
