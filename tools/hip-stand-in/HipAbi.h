/// \file
/// What passes through HIP's entry points. It is the same in HIP 5.2, 6 and 7, so one build of the
/// stand-in and of the recorder serves them all, and needs none of their headers.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

// NOLINTBEGIN(readability-identifier-naming): these are HIP's names.
#define GRIDFOLD_HIP_STATUSES(Each)                                                                \
  Each(hipSuccess, 0) Each(hipErrorInvalidValue, 1) Each(hipErrorOutOfMemory, 2)                   \
      Each(hipErrorNotInitialized, 3) Each(hipErrorInvalidConfiguration, 9)                        \
          Each(hipErrorInvalidSymbol, 13) Each(hipErrorMissingConfiguration, 52)                   \
              Each(hipErrorInvalidDeviceFunction, 98) Each(hipErrorInvalidDevice, 101)             \
                  Each(hipErrorInvalidHandle, 400) Each(hipErrorContextIsDestroyed, 709)           \
                      Each(hipErrorHostMemoryAlreadyRegistered, 712)                               \
                          Each(hipErrorHostMemoryNotRegistered, 713)                               \
                              Each(hipErrorLaunchFailure, 719)                                     \
                                  Each(hipErrorStreamCaptureImplicit, 906)                         \
                                      Each(hipErrorGraphExecUpdateFailure, 910)
#define GRIDFOLD_ENUMERATOR(Name, Number) Name = (Number),
// NOLINTNEXTLINE(performance-enum-size)
enum hipError_t : int { GRIDFOLD_HIP_STATUSES(GRIDFOLD_ENUMERATOR) };

using dim3 = std::array<uint32_t, 3>;
using hipStream_t = void *;

/// The start of what hipLaunchKernelExC takes. The grid is in blocks.
struct hipLaunchConfig_t {
  dim3 Grid;
  dim3 Block;
  size_t SharedBytes;
  hipStream_t Stream;
};

struct hipKernelNodeParams {
  dim3 Block;
  void **Extra;
  const void *Handle;
  dim3 Grid;
  void **Arguments;
  unsigned SharedBytes;
};
// NOLINTEND(readability-identifier-naming)

namespace gridfold {

/// The launch that the program asked for, if its guard passed \p Launch on to a wide variant. See
/// Widening::AskedWords.
inline hipLaunchConfig_t askedFor(hipLaunchConfig_t Launch, void *const *Arguments) {
  std::memcpy(&Launch, reinterpret_cast<const dim3 *>(Arguments) - 2, 2 * sizeof(dim3));
  return Launch;
}

/// A position or a size: bytes in a row, rows, and slices.
using Extent = std::array<size_t, 3>;

struct PitchedPointer {
  char *Address;
  size_t Pitch, Width, Height;

  char *at(const Extent &Place, size_t Slice) const {
    return Address + Place[0] + (Place[1] + (Place[2] + Slice) * Height) * Pitch;
  }
};

struct Copy3D {
  struct Side {
    const void *Array;
    Extent Place;
    PitchedPointer Memory;
  } From, To;
  Extent Size;
};

/// The values of hipStreamLegacy, which a null stream means too, and of hipStreamPerThread.
inline constexpr uintptr_t Legacy = 1, PerThread = 2;

inline bool isLegacy(hipStream_t Stream) { return reinterpret_cast<uintptr_t>(Stream) <= Legacy; }

/// The stream that an entry point which ends in `_spt` means.
inline hipStream_t perThread(hipStream_t Stream) {
  return isLegacy(Stream) ? std::bit_cast<hipStream_t>(PerThread) : Stream;
}

} // namespace gridfold
