/// \file
/// Closed intervals of 32-bit sizes and counts.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

namespace gridfold {

inline constexpr unsigned NumDims = 3;
inline constexpr uint32_t MaxU32 = std::numeric_limits<uint32_t>::max();

template <typename T> using Dim3 = std::array<T, NumDims>;

/// The values from Min to Max, both included. The two ends are independent facts: `join` and
/// `meet` treat each by itself, and an interval whose ends have crossed is a contradiction.
struct Interval {
  uint32_t Min = 0;
  uint32_t Max = MaxU32;

  static constexpr Interval exactly(uint32_t Value) { return {Value, Value}; }
  static constexpr Interval bottom() { return {MaxU32, 0}; }

  constexpr bool isEmpty() const { return Min > Max; }
  constexpr bool isExact() const { return Min == Max; }
  constexpr bool contains(uint64_t Value) const { return Min <= Value && Value <= Max; }
  constexpr bool contains(Interval Other) const { return Min <= Other.Min && Other.Max <= Max; }

  constexpr Interval join(Interval Other) const {
    return {std::min(Min, Other.Min), std::max(Max, Other.Max)};
  }
  constexpr Interval meet(Interval Other) const {
    return {std::max(Min, Other.Min), std::min(Max, Other.Max)};
  }
  bool operator==(const Interval &) const = default;
};

constexpr uint32_t saturate32(uint64_t Value) {
  return static_cast<uint32_t>(std::min<uint64_t>(Value, MaxU32));
}

constexpr bool isExact(const Dim3<Interval> &Box) {
  return std::ranges::all_of(Box, &Interval::isExact);
}

constexpr Dim3<uint32_t> minima(const Dim3<Interval> &Box) {
  return {Box[0].Min, Box[1].Min, Box[2].Min};
}

constexpr Dim3<uint32_t> maxima(const Dim3<Interval> &Box) {
  return {Box[0].Max, Box[1].Max, Box[2].Max};
}

/// The product of the three values, saturated.
constexpr uint32_t volume(const Dim3<uint32_t> &V) {
  return saturate32(uint64_t{saturate32(uint64_t{V[0]} * V[1])} * V[2]);
}

} // namespace gridfold
