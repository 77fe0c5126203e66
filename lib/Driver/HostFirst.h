/// \file
/// Runs a command's jobs in the driver's place, so that each source's host half is parsed once.
///
/// The device jobs need the launches, and the host job needs the device's binary. So the host job
/// starts first with an empty binary, and the plugin in it runs the jobs that the driver would have
/// run earlier.
#pragma once

#include "gridfold/Driver/Plan.h"
#include "gridfold/Passes/Exchange.h"

namespace gridfold {

/// If not, the driver runs the jobs, and another front end reads the launches beside them.
bool canRunHostsFirst(const Plan &P);

/// Every front end gets \p Flags. \p Like has the jobs' environment and the files for their output,
/// to which it is added in the driver's order.
llvm::Error runHostsFirst(const ProgramRun &Like, const Plan &P, llvm::ArrayRef<std::string> Flags,
                          const Exchange &Files, Workspace &Space);

} // namespace gridfold
