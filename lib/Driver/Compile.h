/// \file
/// The one loop that runs a command's jobs, and takes each source through its steps:
///
///     front ends -> read the launches -> decide for each GPU -> agree
///                -> finish the device code -> guards -> host back end
///
/// Jobs finish in the order of their list. One whose work is needed sooner is started ahead of its
/// turn, and waits at its call until that comes. If it is not in the list, because a driver will
/// run it, a stand-in that writes nothing does that work.
#pragma once

#include "RunningJob.h"

#include "gridfold/Driver/Launcher.h"

namespace gridfold {

/// Where a compiler that crashes leaves the files for a bug report.
inline constexpr const char *CrashFilesVariable = "CLANG_CRASH_DIAGNOSTICS_DIR";

struct Job {
  /// It may have no command.
  ProgramRun Run;
  /// The job of the plan that it carries out; empty for a driver.
  CommandLine Listed = {};
  /// If given, this is done once it has ended.
  std::function<llvm::Error()> Afterwards = {};
};

struct CompileResult {
  BuildReport Report;
  /// What the jobs printed, in their order.
  std::string Output;
  std::string Errors;
  /// The plugin in some job called.
  bool WasCalled = false;
};

/// With \p WantsEverySite, the launches of sources without kernels are read too.
llvm::Error runJobs(std::vector<Job> Jobs, const LauncherOptions &Options, const Plan &P,
                    Workspace &Space, bool WantsEverySite, CompileResult &Into);

} // namespace gridfold
