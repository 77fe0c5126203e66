/// \file
/// The little of SPIR-V's binary form that gridfold reads and edits itself.
#pragma once

#include "Decoration.h"

namespace gridfold {

struct EntryPoint {
  std::string Name;
  std::optional<Dim3<uint32_t>> LocalSize;
  /// With MaxWorkgroupSizeINTEL in it too.
  CarriedFacts Facts;
};

struct SpirvModule {
  /// In this machine's byte order.
  std::vector<uint32_t> Words;
  std::vector<EntryPoint> Entries;

  /// Checks that the instructions are whole, and that every function that is used is there.
  static llvm::Expected<SpirvModule> read(llvm::StringRef Bytes);
  llvm::StringRef bytes() const;

  /// LLVM's back end writes a zero as OpConstantNull even where only OpConstant is valid, as in the
  /// index of a structure's member.
  void spellOutZeros();
};

/// The scopes and the ordering bits of atomics and barriers.
namespace spv {
enum Scope : uint8_t { CrossDevice, Device, Workgroup, Subgroup, Invocation };
enum Semantics : uint8_t {
  Relaxed = 0,
  Acquire = 2,
  Release = 4,
  AcquireRelease = 8,
  SequentiallyConsistent = 16
};
} // namespace spv

} // namespace gridfold
