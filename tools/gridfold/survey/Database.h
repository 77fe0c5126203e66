/// \file
/// Reads a compilation database.
#pragma once

#include "gridfold/Driver/Plan.h"

namespace gridfold {

struct CompileCommand {
  std::string Directory;
  std::string File;
  CommandLine Words;
};

llvm::Expected<std::vector<CompileCommand>> readDatabase(std::string Path);

} // namespace gridfold
