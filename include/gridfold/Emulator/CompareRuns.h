/// \file
/// Runs one launch in two builds, from the same memory.
#pragma once

#include "gridfold/Emulator/Program.h"
#include "gridfold/Emulator/Verification.h"

namespace gridfold {

struct KernelOf {
  Program &Code;
  llvm::StringRef Name;
};

struct LaunchComparison {
  Sameness Verdict = Sameness::Same;
  std::string Why;
  bool IsWithinTolerance = false;
  RunResult Before = {};
  RunResult After = {};
};

/// DeviceMemory is left as one of the runs left it.
LaunchComparison compareRuns(KernelOf Stock, KernelOf Picked, Dispatch Launch);

} // namespace gridfold
