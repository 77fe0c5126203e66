/// \file
/// The plugin's part in a host job that the launcher has started before the device's jobs.
#pragma once

#include "gridfold/Passes/Exchange.h"

#include "llvm/IR/Module.h"

namespace gridfold {

/// Reads the launches of \p M, runs the jobs that were waiting for them, and gives \p M their
/// binary. It does nothing in a job that runs in the driver's order.
llvm::Error runEarlierJobs(llvm::Module &M, const Exchange &Files);

} // namespace gridfold
