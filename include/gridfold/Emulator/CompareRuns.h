/// \file
/// Runs one launch in two builds, from the same memory.
#pragma once

#include "gridfold/Emulator/Program.h"

namespace gridfold {

struct KernelOf {
  Engine &Code;
  llvm::StringRef Name;
  Dispatch Launch;

  RunResult run() const { return Code.run(Name, Launch); }
};

struct LaunchComparison {
  Sameness Verdict = Sameness::Same;
  std::string Why;
  bool IsWithinTolerance = false;
  RunResult Before = {};
  RunResult After = {};
  /// In the stock kernel, if its launch has Checks.
  std::vector<Finding> Findings = {};
};

/// \p StockIr shows whether the program itself allows for a difference. It may be null.
/// With \p IsThorough, further runs look for the faults that one cannot show.
/// DeviceMemory is left as \p Picked left it, if that ran.
LaunchComparison compareRuns(KernelOf Stock, KernelOf Picked, Program *StockIr,
                             bool IsThorough = false);

/// Whether \p Next uses what lies beside \p Spoilt and none of that, as a kernel does that picks
/// the real part of a ragged tile out of a scratch buffer. DeviceMemory is left as it was.
bool picksAround(const KernelOf &Next, const MemoryBits &Spoilt);

} // namespace gridfold
