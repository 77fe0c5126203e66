#pragma once

#include "gridfold/Driver/Plan.h"
#include "gridfold/Report/BuildReport.h"

namespace gridfold {

/// Puts the figures of the code that \p P has written in place of the trials' predictions, wherever
/// the output has machine code. It is an error if a choice would not have been made with them.
llvm::Error checkOutput(const Plan &P, BuildReport &Report);

} // namespace gridfold
