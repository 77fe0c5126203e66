/// \file
/// Not every LLVM has a processor with clusters.
#pragma once

#include "gridfold/AMDGPU/Processor.h"
#include "gridfold/Compat/BackEnd.h"

namespace gridfold {

inline bool hasClusters() {
  return isKnownProcessor("gfx1250") && compat::featuresOf("gfx1250", {}).contains("clusters");
}
inline const char *latestProcessor() { return hasClusters() ? "gfx1250" : "gfx1201"; }

} // namespace gridfold
