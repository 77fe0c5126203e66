/// \file
/// Runs device jobs only for what the plugin decides in them.
#pragma once

#include "gridfold/Driver/Launcher.h"

namespace gridfold {

llvm::Error runTrialJobs(llvm::ArrayRef<CommandLine> Jobs, const LauncherOptions &Options,
                         const Plan &P, const Exchange &Files, Workspace &Space);

/// All that the jobs have left in \p Files.
/// A compile that a cache has answered need not wait for its launches to be read.
llvm::Expected<BuildReport> collectReport(const Exchange &Files, bool WantsEverySite);

} // namespace gridfold
