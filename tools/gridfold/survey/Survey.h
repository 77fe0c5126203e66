/// \file
/// `gridfold survey`: what a whole project would gain, without building it.
#pragma once

#include "gridfold/Driver/Launcher.h"
#include "gridfold/Report/Report.h"

namespace gridfold {

struct SurveyOptions {
  /// compile_commands.json, or the directory that has it.
  std::string Database;
  std::string FactsOut;
  /// 0 for one on each core.
  unsigned Jobs = 0;
  /// Each command of the database takes the place of its Command.
  LauncherOptions Build;
  OutputOptions Output;
};

/// A file that fails is reported and passed over. It is an error only if all of them do.
llvm::Expected<int> runSurvey(const SurveyOptions &Options);

} // namespace gridfold
