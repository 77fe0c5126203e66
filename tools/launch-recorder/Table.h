/// \file
/// The memory that `gridfold record` or `gridfold time` shares with every process of the program.
/// Its size is fixed, and what a process has counted stays there however that process ends.
#pragma once

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <pthread.h>

namespace gridfold::recording {

/// The environment variable that names the file to map.
inline constexpr const char *TableVariable = "GRIDFOLD_RECORDING";

inline constexpr unsigned MaxKernels = 16384;
inline constexpr unsigned MaxScalars = 64;
inline constexpr unsigned MaxName = 8192;
inline constexpr unsigned MaxPath = 4096;
/// A kernel's first launches that differ are counted exactly. Later ones are widened into one
/// range for each block shape, and the last range takes any further shapes too.
inline constexpr unsigned ExactCases = 8;
inline constexpr unsigned MaxCases = 24;

enum class Mode : uint8_t {
  Record,
  TimeVariants,
  /// Each launch of a variant runs the original, and its time is still kept under the variant.
  TimeOriginals,
};

/// What the name of a variant has after that of its original.
inline constexpr const char *VariantInfix = ".gridfold.";
/// A variant with a higher number is wide.
inline constexpr uint64_t LastPlainSlot = 100;
/// The name under which whole graphs are timed.
inline constexpr const char *GraphName = "hipGraphLaunch";

/// It passes to the next process if its owner dies.
struct SharedMutex {
  pthread_mutex_t Handle;

  void initialize() {
    pthread_mutexattr_t Kind;
    pthread_mutexattr_init(&Kind);
    pthread_mutexattr_setpshared(&Kind, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&Kind, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&Handle, &Kind);
  }
  void lock() {
    if (pthread_mutex_lock(&Handle) == EOWNERDEAD)
      pthread_mutex_consistent(&Handle);
  }
  void unlock() { pthread_mutex_unlock(&Handle); }
};

/// The block's sizes, the grid's, and then the scalars' bits.
inline constexpr unsigned FirstScalar = 6;
using Values = std::array<uint64_t, FirstScalar + MaxScalars>;

struct Case {
  uint64_t Count;
  /// A bit for each scalar that has always been in the grid's last block, or at its very end.
  uint64_t Covered;
  uint64_t Equal;
  bool UsesDynamicLds;
  Values Min;
  Values Max;
};

struct Scalar {
  uint16_t Index;
  uint16_t Bytes;
  /// It is a part of its argument, and starts at Offset.
  bool IsField;
  uint16_t Offset;
};

struct Kernel {
  SharedMutex Lock;
  /// `gridfold record` reads the scalars from the code object in Path, and then sets this.
  std::atomic<bool> IsDescribed;
  uint32_t NumScalars;
  std::array<Scalar, MaxScalars> Scalars;
  /// A bit for each scalar that was seen to hold an address.
  uint64_t Addresses;
  uint32_t NumExact;
  uint32_t NumRanges;
  /// When timing. A launch that goes into a graph is counted, but has no time of its own.
  std::atomic<uint64_t> Launches, Timed, Nanoseconds;
  std::array<Case, MaxCases> Cases;
  std::array<char, MaxName> Name;
  std::array<char, MaxPath> Path;
};

struct Table {
  SharedMutex Lock;
  /// The process that describes kernels.
  int Owner;
  Mode Wanted;
  std::atomic<uint32_t> NumKernels;
  /// Launches for which there was no room.
  std::atomic<uint64_t> Lost;
  std::array<uint64_t, MaxKernels> Hashes;
  std::array<Kernel, MaxKernels> Kernels;
};

/// Adds one launch to a kernel's cases. \p Launch has its six sizes filled in.
void count(Kernel &K, Values &Launch, void *const *Arguments, bool UsesDynamicLds);

} // namespace gridfold::recording
