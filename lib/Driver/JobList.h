/// \file
/// The jobs with which `gridfold cc` carries out a plan.
#pragma once

#include "Compile.h"

namespace gridfold {

struct JobList {
  std::vector<Job> Jobs;
  /// What the driver is given beside the user's command.
  CommandLine DriverFlags;
};

/// The driver's own jobs, where running them is all that the command does. Otherwise the one job is
/// the command itself, with the plugin.
llvm::Expected<JobList> jobsFor(const Plan &P, const LauncherOptions &Options, Workspace &Space);

} // namespace gridfold
