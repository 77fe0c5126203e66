#pragma once

#include "gridfold/Emulator/Verification.h"

namespace gridfold {
inline constexpr llvm::StringLiteral UnitMarker = "gridfold unit ";
}
