/// \file
/// `gridfold record`: runs a program with the recorder preloaded, and saves its launches.
#pragma once

#include "Recording.h"

#include <string>
#include <vector>

namespace gridfold {

struct RecordOptions {
  std::vector<std::string> Command;
  std::string Output;
  std::string Recorder;
  /// Otherwise the launches are added to those that the file has.
  bool Replace = false;
};

/// A long run must not be lost for a reason that is known now. The output may be empty, for none.
llvm::Error checkBeforeRun(const RecordOptions &Options);
/// Returns the program's status, as a shell would. It keeps the terminal and gets our signals.
int runRecorded(const RecordOptions &Options, Recording &Table, bool OutputToErrors = false);
/// What the output holds. Other runs now wait to read it until this process has ended.
llvm::Expected<Facts> claimOutput(const RecordOptions &Options);

/// Returns the program's status, as a shell would.
llvm::Expected<int> runRecord(const RecordOptions &Options);

} // namespace gridfold
