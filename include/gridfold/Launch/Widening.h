/// \file
/// How the launch of a wide variant follows from the one that the program asked for.
///
/// Number the threads of a few consecutive blocks in x, in the order in which they fill waves.
/// Thread t of a wide block does the work of Factor of those, from t * Factor on. They are its
/// *neighbours*. A wide block has one dimension, and the grid shrinks only in x.
#pragma once

#include "gridfold/Launch/Interval.h"
#include "gridfold/Support/JsonFields.h"

namespace gridfold {

/// A wide variant's number is that of a plain variant plus this.
inline constexpr uint64_t WideSlots = 100;
bool isWideName(llvm::StringRef Symbol);

struct Widening {
  static constexpr uint64_t MaxFactor = 16;
  /// The host has one launch for all GPUs, and what suits the widest wave suits a narrower one.
  static constexpr uint64_t WaveSize = 64;
  /// A launch must have this many threads for each compute unit, which holds half as many at once.
  static constexpr uint64_t ThreadsPerUnit = 4096;
  /// A row of the grid may end in a partial wide block if it has this many whole ones.
  static constexpr uint64_t LongRow = 16;
  /// The guard leaves the grid and the block that were asked for, as two `dim3`, just before the
  /// array of arguments. The runtime does not look there, but `verify`, `record` and `time` do.
  static constexpr uint64_t AskedWords = 3;

  /// Nothing unless neighbours lie in one row, and each wave of the original in one wide wave.
  static std::optional<Widening> of(const Dim3<uint32_t> &Block, uint64_t Factor);

  /// A power of two; 0 for a variant that is not wide.
  uint64_t Factor = 0;
  /// The original's blocks in a wide one: as few as fill whole waves.
  uint64_t Blocks = 0;
  uint64_t Threads = 0;
  /// The number of the original's parameters. The next is its number of blocks in x.
  uint64_t Parameters = 0;

  /// The waves of the original whose work one wave does.
  uint64_t wavesReplaced(uint64_t Lanes) const;
  bool operator==(const Widening &) const = default;
};

GRIDFOLD_DECLARE_JSON(Widening)

} // namespace gridfold
