/// \file
/// `gridfold cc`: runs a compiler command with the plugin, or as it is where that cannot help.
#pragma once

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace gridfold {

struct LauncherOptions {
  /// The compiler and its arguments.
  std::vector<std::string> Command;
  std::string Plugin;
  bool Verbose = false;
  bool Strict = false;
};

/// Returns the compiler's exit status.
llvm::Expected<int> runLauncher(const LauncherOptions &Options);

} // namespace gridfold
