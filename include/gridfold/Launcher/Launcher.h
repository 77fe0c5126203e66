/// \file
/// `gridfold cc`: runs a compiler command with the plugin, or as it is where that cannot help.
#pragma once

#include "llvm/Support/Error.h"

#include "gridfold/Exchange/Exchange.h"
#include "gridfold/Launcher/Plan.h"

#include <string>
#include <vector>

namespace gridfold {

struct LauncherOptions {
  /// The compiler and its arguments.
  std::vector<std::string> Command;
  std::string Plugin;
  /// Kernel patterns; see KernelFilter.
  std::vector<std::string> Only;
  std::vector<std::string> Skip;
  /// A file or a directory for the BuildReport.
  std::string Report;
  bool Verbose = false;
  bool Strict = false;
};

/// Returns the compiler's exit status.
llvm::Expected<int> runLauncher(const LauncherOptions &Options);

/// What the plugin must know about the command.
ExchangeSettings exchangeSettings(const LauncherOptions &Options, const Plan &P);

} // namespace gridfold
