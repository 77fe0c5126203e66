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

#include "gridfold/Driver/Launcher.h"

namespace gridfold {

inline constexpr llvm::StringLiteral PluginFailure = "the compiler failed with the plugin";
/// Where a compiler that crashes leaves the files for a bug report.
inline constexpr const char *CrashFilesVariable = "CLANG_CRASH_DIAGNOSTICS_DIR";

/// A job has failed, and not for want of space or by a signal.
struct JobFailure : llvm::ErrorInfo<JobFailure> {
  JobFailure(llvm::StringRef Cause, std::optional<std::string> FirstError)
      : Cause(Cause), FirstError(std::move(FirstError)) {}
  void log(llvm::raw_ostream &OS) const override { OS << Cause; }
  std::error_code convertToErrorCode() const override { return llvm::inconvertibleErrorCode(); }

  static inline char ID = 0;
  /// If the same job would succeed without gridfold.
  std::string Cause;
  std::optional<std::string> FirstError;
};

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
