/// \file
/// `gridfold cc`: runs a compiler command with the plugin, or as it is where that cannot help.
#pragma once

#include "llvm/Support/Error.h"

#include "gridfold/Driver/Installation.h"
#include "gridfold/Driver/Plan.h"
#include "gridfold/Launch/Facts.h"
#include "gridfold/Report/BuildReport.h"

#include <string>
#include <vector>

namespace gridfold {

struct LauncherOptions {
  /// The compiler and its arguments.
  std::vector<std::string> Command;
  std::string Plugin = Installation::own().Plugin;
  /// Kernel patterns; see KernelFilter.
  std::vector<std::string> Only;
  std::vector<std::string> Skip;
  /// A file or a directory for the BuildReport.
  std::string Report;
  /// A facts file, whose launches are hints.
  std::string Facts;
  bool Verbose = false;
  bool Strict = false;
  double MinGain = DefaultMinGain;
  /// See GuardSettings.
  bool GraphsAreFixed = false;
  bool NoWide = false;
};

/// Returns the compiler's exit status.
llvm::Expected<int> runLauncher(const LauncherOptions &Options);

/// Checks the patterns, and reads the facts file if there is one. Prints its warnings.
llvm::Expected<Facts> checkOptions(const LauncherOptions &Options);

/// What the device jobs do, beside the reading of the launches.
enum class RehearsalDepth : uint8_t { Launches, StockCode, Decisions };

/// What the command would report, up to \p Depth. It writes no file outside a workspace. \p OnCode
/// gets each device job that ran, with the path of its bitcode.
llvm::Expected<BuildReport>
rehearse(const LauncherOptions &Options, RehearsalDepth Depth,
         const std::function<llvm::Error(const CommandLine &, llvm::StringRef)> &OnCode);

} // namespace gridfold
