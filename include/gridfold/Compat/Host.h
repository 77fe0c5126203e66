/// \file
/// What depends on the architecture of the host that launches kernels.
#pragma once

#include "llvm/TargetParser/Triple.h"

namespace gridfold::compat {

/// Whether we can read and write the launches in host code for \p Host. They pass each `dim3` as
/// its ABI does, and we know only the form of x86-64: x and y in an i64, and z in an i32.
inline bool isSupportedHost(const llvm::Triple &Host) {
  return Host.getArch() == llvm::Triple::x86_64 && Host.isOSLinux();
}

} // namespace gridfold::compat
