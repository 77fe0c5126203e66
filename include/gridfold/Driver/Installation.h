/// \file
/// Where gridfold's own files are. They are found from the program, so the tree can be moved.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>

namespace gridfold {

struct Installation {
  /// \p Program is in the tree's bin/.
  explicit Installation(llvm::StringRef Program);

  std::string Plugin;
  std::string Runtime;
  std::string Recorder;
  /// Clang's flags for Debian 12's HIP packages.
  std::string DebianConfig;
};

} // namespace gridfold
