/// \file
/// The two ends of a compile under `gridfold cc`: deciding on the device, and guarding on the host.
#pragma once

#include "TrialRun.h"
#include "gridfold/Passes/Pipeline.h"

namespace gridfold {

/// Runs the audition, with the host's launches if there are any, and applies it. \p Rest is null
/// where nothing is optimised. Returns whether it may have changed \p M.
bool specializeDevice(llvm::Module &M, const RestOfCompile *Rest, const PipelineOptions &Options);

bool specializeHost(llvm::Module &M, const PipelineOptions &Options);

/// Says what each finished kernel needs, in remarks and to the launcher, if either asks.
void explainDevice(llvm::Module &M, const PipelineOptions &Options);

} // namespace gridfold
