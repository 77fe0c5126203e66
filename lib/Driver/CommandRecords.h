/// \file
/// Keeps gridfold's own flags out of the records that clang makes of its command line.
#pragma once

#include "gridfold/Driver/Plan.h"

namespace gridfold {

/// With `-frecord-command-line` or `-grecord-command-line`, flags that make each object hold the
/// user's command in place of the one that runs.
CommandLine flagsThatRecordOriginal(const Plan &P);

/// The same for a job that runs as it was listed.
CommandLine withoutListingFlag(CommandLine Job);

/// Takes \p Flags out of the compilation databases that the command wrote, with `-MJ` or
/// `-gen-cdb-fragment-path`. \p Output is the command's standard output.
llvm::Error removeFromDatabases(const Plan &P, llvm::ArrayRef<std::string> Flags,
                                std::string &Output);

} // namespace gridfold
