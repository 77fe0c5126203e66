/// \file
/// How a function may be launched. These facts flow from caller to callee.
#pragma once

#include "gridfold/Launch/Interval.h"

#include <optional>
#include <string>

namespace gridfold {

/// The most work-items in a work-group, on every processor.
inline constexpr uint32_t MaxFlatSize = 1024;

/// Whether work-groups form clusters. Every fixed shape lies below Variable; Variable and None lie
/// below Unknown.
struct ClusterDims {
  enum Kind : uint8_t { Impossible, None, Fixed, Variable, Unknown };
  Kind State = Unknown;
  /// Zero unless State is Fixed.
  Dim3<uint32_t> Shape{};

  static ClusterDims bottom() { return {Impossible, {}}; }
  ClusterDims join(const ClusterDims &Other) const;
  ClusterDims meet(const ClusterDims &Other) const;
  std::string describe() const;
  bool operator==(const ClusterDims &) const = default;
};

/// A request for waves per execution unit. It limits registers and says nothing about values, so
/// a shared callee takes the highest minimum, which suits its strictest caller. One caller
/// without a request leaves the callee without one.
struct WavesRequest {
  bool Present = false;
  /// Kept up to date even when Present is false, so that `meet` is monotone.
  Interval Waves;

  static WavesRequest bottom() { return {true, {0, 0}}; }
  WavesRequest join(const WavesRequest &Other) const;
  WavesRequest meet(const WavesRequest &Other) const;
  bool operator==(const WavesRequest &) const = default;
};

/// The default value says nothing: any launch is possible.
struct LaunchBounds {
  static constexpr Interval AnySize{1, MaxFlatSize};
  static constexpr Interval AnyCount{1, MaxU32};

  /// False if no launch can reach the function.
  bool Reached = true;
  /// The grid is a whole number of work-groups.
  bool Uniform = false;
  /// Every caller is visible, up to kernels that can be given the hidden arguments. Only then may
  /// a rewrite make the function read them when it did not before.
  bool MayAddHiddenReads = false;
  /// Work-items in a full work-group.
  Interval Flat = AnySize;
  /// The same, in each dimension.
  Dim3<Interval> Shape{AnySize, AnySize, AnySize};
  /// Work-groups launched, a partial one included.
  Dim3<Interval> Groups{AnyCount, AnyCount, AnyCount};
  WavesRequest Waves;
  ClusterDims Clusters;

  static LaunchBounds bottom();
  /// Holds for the launches of either.
  LaunchBounds join(const LaunchBounds &Other) const;
  /// Holds for the launches that satisfy both.
  LaunchBounds meet(const LaunchBounds &Other) const;
  bool operator==(const LaunchBounds &) const = default;

  /// The same launches, with the flat size and the shape narrowed by each other. Nothing if there
  /// is no such launch, because the function is unreached or its facts contradict each other.
  std::optional<LaunchBounds> tightened() const;
};

/// "4" or "1..8".
std::string describeValues(uint64_t Min, uint64_t Max);
/// Such as "1..8 x ? x 1".
std::string describeBox(const Dim3<Interval> &Box);

} // namespace gridfold
