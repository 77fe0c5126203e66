/// \file
/// `gridfold record`: runs a program with the recorder preloaded, and saves its launches.
#pragma once

#include "llvm/Support/Error.h"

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

/// Returns the program's status, as a shell would.
llvm::Expected<int> runRecord(const RecordOptions &Options);

} // namespace gridfold
