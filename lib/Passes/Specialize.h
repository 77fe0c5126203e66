/// \file
/// The two ends of a compile under `gridfold cc`: deciding on the device, and guarding on the host.
#pragma once

#include "gridfold/Passes/Pipeline.h"
#include "gridfold/Variants/Trial.h"

namespace gridfold {

/// Decides, with the host's launches if there are any, and applies that. \p Rest is null where
/// there are to be no trials. Returns whether it may have changed \p M.
bool specializeDevice(llvm::Module &M, RestOfCompile *Rest, bool IsLink,
                      const PipelineOptions &Options);

/// See runEarlierJobs.
bool startHost(llvm::Module &M, const PipelineOptions &Options);
bool specializeHost(llvm::Module &M, const PipelineOptions &Options);

/// Says what each finished kernel needs, in remarks and to the launcher, if either asks.
void explainDevice(llvm::Module &M, const PipelineOptions &Options);

} // namespace gridfold
