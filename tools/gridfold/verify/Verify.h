/// \file
/// `gridfold verify`: runs a HIP program on the CPU runtime, which it may first build, and gives
/// the verdicts.
#pragma once

#include "gridfold/Driver/Launcher.h"
#include "gridfold/Emulator/Verification.h"
#include "gridfold/Report/Report.h"

namespace gridfold {

struct VerifyOptions {
  /// The command must compile and link. Only, Skip and Plugin apply too. Without a command, the
  /// first of the program's arguments is the program.
  LauncherOptions Build;
  std::vector<std::string> ProgramArguments;
  std::string Runtime;
  VerifySettings Limits{.Directory = "", .Processor = "", .TimeoutSeconds = 600};
  bool NeedsAllVariants = false;
  /// The names of findings to leave out.
  std::vector<std::string> Allow;
  /// With JSON, the program's own standard output goes to standard error.
  OutputOptions Output;
};

/// Returns 1 if a launch differs, is refused or has a finding, 0 if all are the same, and
/// otherwise 3.
llvm::Expected<int> runVerify(const VerifyOptions &Options);

} // namespace gridfold
