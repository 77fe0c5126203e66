/// \file
/// What each function needs by itself: the seeds of NeedsAnalysis.
#pragma once

#include "gridfold/Analysis/NeedsAnalysis.h"

namespace gridfold {

using NeedSink = llvm::function_ref<void(NodeId, const NeedSource &)>;

void findLocalNeeds(const CallGraph &Calls, NeedSink Record);

/// The AGPRs that inline assembly or a named-register intrinsic uses; 0 for any other call.
uint16_t agprsNamedBy(const llvm::CallBase &Call);

} // namespace gridfold
