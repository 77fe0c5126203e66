/// \file
/// Runs the driver's own jobs one by one, keeping the device code as IR.
#pragma once

#include "Verify.h"
#include "gridfold/Driver/Plan.h"
#include "gridfold/Passes/Exchange.h"
#include "gridfold/Support/Workspace.h"

namespace gridfold {

/// Leaves the program in the workspace as "program", and the IR as VerifySettings describes.
/// Returns what gridfold decided.
llvm::Expected<std::vector<ModuleDecisions>>
buildForCpu(const Plan &P, const VerifyOptions &Options, Workspace &Space);

} // namespace gridfold
