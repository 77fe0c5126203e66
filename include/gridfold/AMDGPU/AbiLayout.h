/// \file
/// Where the HSA runtime puts what a kernel can read about its launch. No offset is written
/// anywhere else.
#pragma once

#include "gridfold/AMDGPU/Inputs.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <vector>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace gridfold {

/// Versions 5 and 6 have the same layouts. Other is any other version or operating system: we
/// know no layout there.
enum class AbiVersion : uint8_t { Other, V4, V5 };

inline constexpr llvm::StringLiteral CodeObjectVersionFlag = "amdhsa_code_object_version";

/// A module that does not say is of the newest version.
AbiVersion codeObjectVersion(const llvm::Module &M);

/// The two read-only blocks of memory that describe a launch.
enum class AbiBlock : uint8_t { Packet, Hidden };

/// Two fields that nothing folds: the number of dimensions, and from version 5 the bytes of
/// dynamic LDS.
inline constexpr uint32_t PacketSetupOffset = 2;
inline constexpr uint32_t HiddenDynamicLdsOffset = 120;

/// A kernel's argument segment.
struct ArgumentLayout {
  explicit ArgumentLayout(const llvm::Function &Kernel);

  /// The offset and size of each explicit argument.
  std::vector<std::pair<uint64_t, uint64_t>> Explicit;
  uint64_t HiddenOffset = 0;
};

/// In one dimension, with a grid of G work-items in groups of S.
enum class Quantity : uint8_t {
  GroupSize,  ///< S
  GridSize,   ///< G
  BlockCount, ///< G / S, rounded down
  Remainder,  ///< G mod S
  GridDims,   ///< 1, 2 or 3; has no dimension of its own
};

/// A little-endian unsigned field.
struct AbiField {
  Quantity What;
  uint8_t Dim;
  AbiBlock Block;
  uint8_t Offset;
  uint8_t Size;

  int64_t end() const { return Offset + Size; }
};

class AbiLayout {
public:
  explicit AbiLayout(AbiVersion Version) : Version(Version) {}

  AbiVersion version() const { return Version; }
  llvm::ArrayRef<AbiField> fields() const;
  /// The field that holds byte \p Offset of \p Block, or null.
  const AbiField *fieldAt(AbiBlock Block, int64_t Offset) const;
  const AbiField *find(AbiBlock Block, Quantity What, unsigned Dim) const;
  /// The first byte after the hidden counts, sizes and remainders.
  static int64_t endOfHiddenSizes();

  /// The inputs that the runtime must set up for a read of hidden bytes [Begin, End).
  InputSet inputsOfHiddenBytes(int64_t Begin, int64_t End) const;
  /// The same for a read that could be anywhere.
  InputSet inputsOfAnyHiddenByte() const;

private:
  AbiVersion Version;
};

} // namespace gridfold
