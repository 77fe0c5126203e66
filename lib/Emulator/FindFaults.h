/// \file
/// Turns what runs of a stock kernel have seen into findings.
#pragma once

#include "gridfold/Emulator/CompareRuns.h"

#include <ctime>

namespace gridfold {

/// The seconds after which a run is taken to hang, if one like it has run from \p Start till now.
double hangsAfter(std::clock_t Start);

/// Leaves out what repeats a finding, or only follows from one, and what needs confirming.
void addFindings(const RunResult &Run, std::vector<Finding> &Into);

bool needsConfirming(const RunResult &Run);

/// Adds those of \p Run's races and unwritten reads on which a result depends. DeviceMemory must
/// have that run's result as its reference, and is left rewound.
void confirmFindings(KernelOf Stock, const RunResult &Run, double Seconds,
                     std::vector<Finding> &Into);

/// Why two correct builds of a kernel with these findings may differ. Empty if they may not.
std::string excuseAmong(llvm::ArrayRef<Finding> Found);

/// Runs a few of the launch's blocks, and rewinds. False if that did not show all that they do.
bool findInSample(KernelOf Stock, std::vector<Finding> &Into);

} // namespace gridfold
