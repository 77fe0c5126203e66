/// \file
/// Not every LLVM has a processor with clusters.
#pragma once

#include "gridfold/AMDGPU/Processor.h"

namespace gridfold {

inline bool hasClusters() { return Processor::get("gfx1250").HasClusters; }
inline const char *latestProcessor() { return hasClusters() ? "gfx1250" : "gfx1201"; }

} // namespace gridfold
