/// \file
/// Links a program's host objects with the CPU runtime in place of HIP's.
#pragma once

#include "gridfold/Driver/Plan.h"

namespace gridfold {

/// \p Job is the driver's link, with \p Objects in it. The result is the workspace's "program".
llvm::Error linkForCpu(CommandLine Job, llvm::ArrayRef<std::string> Objects,
                       const std::string &Runtime, const std::string &Clang, Workspace &Space);

} // namespace gridfold
