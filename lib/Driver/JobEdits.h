/// \file
/// What a listed job allows, and how it is changed to play its part in Compile.h.
#pragma once

#include "gridfold/Driver/Plan.h"

namespace gridfold {

/// Whether the host's job can show its launches before the device code exists.
bool canWait(const SourceUnit &Unit);
/// Makes it so. Returns the path of the device code, which the plugin must then embed.
std::string makeWait(CommandLine &HostJob);

/// The host's front end alone, for a job that cannot wait.
CommandLine frontEndOnly(const SourceUnit &Unit, llvm::StringRef Output);

/// Whether the trials' objects can take the place of what \p DeviceJob would generate.
bool linksMoreObjects(const Plan &P, const CommandLine &DeviceJob, const Workspace &Space);

/// See variantSuffix.
uint64_t tagOf(const SourceUnit &Unit);

} // namespace gridfold
