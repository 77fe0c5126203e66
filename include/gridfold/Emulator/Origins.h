/// \file
/// What each byte that a run stored was computed from. That decides by how much another build may
/// differ there without being wrong.
#pragma once

#include "llvm/ADT/DenseMap.h"

#include <array>
#include <memory>

namespace gridfold {

class Origins {
public:
  /// A value has the flags of all that it was computed from. A stored byte also has the logarithm
  /// of its element's size, from SizeShift up.
  enum Flag : uint8_t {
    /// An operation under fast math, on floats or on doubles.
    LooseFloat = 1,
    LooseDouble = 2,
    /// It is the number as an integer, and not its bits.
    Converted = 4,
    Address = 8,
    AllFlags = 15,
  };
  static constexpr unsigned SizeShift = 4;

  uint8_t at(uintptr_t Byte) const;
  void set(uintptr_t Byte, uint8_t Origin);
  /// Whether the eight aligned bytes at \p Word may hold \p Other where this run left \p Own.
  bool allows(uintptr_t Word, uint64_t Own, uint64_t Other) const;

private:
  static constexpr size_t PageSize = 4096;
  llvm::DenseMap<uintptr_t, std::unique_ptr<std::array<uint8_t, PageSize>>> Pages;
};

} // namespace gridfold
