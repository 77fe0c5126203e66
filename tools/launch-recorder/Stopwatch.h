/// \file
/// Times launches between two HIP events. It never waits for the GPU while the program runs, so
/// kernels that wait for the host or for each other still end.
#pragma once

#include "Table.h"
#include "hip-stand-in/HipAbi.h"

#include <functional>
#include <optional>

namespace gridfold::recording {

/// Its address is the stream of a launch that only becomes a node of a graph.
inline char NoStream;

/// Returns what \p Launch does, and leaves the thread's last error as that would. \p Handle is null
/// for a graph, and \p InRuntime is any address in HIP's library.
hipError_t timeLaunch(Kernel &K, const void *Handle, hipStream_t Stream, const void *InRuntime,
                      const std::function<hipError_t()> &Launch);

/// Waits for the launches that have not been read yet, in one stream or in all. An event must not
/// be touched once its stream is gone.
void finishTiming(std::optional<hipStream_t> OnlyOf = std::nullopt);

} // namespace gridfold::recording
