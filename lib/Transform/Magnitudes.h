/// \file
/// Bounds an index by a formula in the launch's sizes and arguments, which the host can evaluate.
/// No range of each argument by itself shows that `y * width + x` is small, but this does.
#pragma once

#include "Narrower.h"

namespace gridfold {

/// If the host can compute Most, the value, read as signed, lies within [-Most, Most].
struct Magnitude {
  HostValue Most;
  bool IsNonNegative = false;
};

/// For \p V when \p At runs. Most has 64 bits and is below 2^31. \p N must have a Host.
std::optional<Magnitude> magnitudeOf(Narrower &N, llvm::Value *V, llvm::Instruction &At);

// Formulas of 64 bits.
HostValue hostConstant(uint64_t Number);
HostValue hostBinary(unsigned Opcode, HostValue Left, HostValue Right);
HostValue hostAtMost(HostValue V, uint64_t Limit);

} // namespace gridfold
