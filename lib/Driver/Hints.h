/// \file
/// Gets each source's launches to the plugin.
#pragma once

#include "gridfold/Driver/Plan.h"
#include "gridfold/Passes/Exchange.h"
#include "gridfold/Support/Workspace.h"

namespace gridfold {

/// Starts reading the launches of \p Units, in order, beside whatever runs next. A compile that a
/// cache answers never waits for them.
llvm::Error startReadingLaunches(llvm::ArrayRef<SourceUnit> Units, const Exchange &Files,
                                 Workspace &Space);

} // namespace gridfold
