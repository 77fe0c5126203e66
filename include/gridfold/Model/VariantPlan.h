/// \file
/// Which variants are worth trying for a kernel's launches.
#pragma once

#include "gridfold/Model/Launch.h"

namespace gridfold {

inline constexpr size_t MaxVariants = 4;

/// At most MaxVariants guards that together hold every valid launch in \p Launches. A guard comes
/// before any that contains it. Block shapes are kept apart first, and then constant arguments.
std::vector<Launch> planVariants(llvm::ArrayRef<Launch> Launches);

/// \p Guard, narrowed to what nearly every launch satisfies: an index over the grid fits in 31
/// bits, and the arguments \p Integers, of four bytes each, are not negative.
Launch withUsualRanges(Launch Guard, llvm::ArrayRef<uint64_t> Integers);

/// The next guard to try when a variant for \p Guard does not pay: it holds more launches.
std::optional<Launch> weaken(Launch Guard);

/// What is wrong if every launch of \p Site certainly breaks \p Declared; else empty.
std::string describeViolation(const LaunchSite &Site, const LaunchBounds &Declared);

} // namespace gridfold
