/// \file
/// Sets of places that a pointer may point to.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <compare>
#include <cstdint>
#include <memory>

namespace gridfold {

/// A place in a numbered object: exactly Offset, or if Stride is not 0, any offset that differs
/// from Offset by a multiple of Stride.
struct Pointee {
  uint32_t Object = 0;
  uint32_t Stride = 0;
  int64_t Offset = 0;

  static Pointee anywhereIn(uint32_t Object) { return {Object, 1, 0}; }
  bool isExact() const { return Stride == 0; }
  /// This place, moved by \p Delta and by any multiple of \p Step.
  Pointee moved(int64_t Delta, uint32_t Step = 0) const;
  auto operator<=>(const Pointee &) const = default;
};

/// Copies are cheap, since most pointers have the set of the pointer that they came from.
class PointsTo {
public:
  /// Past this many places in one object the set says "anywhere in it", so that loops end.
  static constexpr unsigned MaxOffsets = 256;

  PointsTo() = default;
  explicit PointsTo(llvm::SmallVector<Pointee, 1> Places);
  static PointsTo bottom() { return {}; }
  static PointsTo foreign();
  static PointsTo null();

  /// In order of object, stride and offset.
  llvm::ArrayRef<Pointee> places() const {
    return Places ? llvm::ArrayRef<Pointee>(*Places) : llvm::ArrayRef<Pointee>();
  }
  /// It may also point to something that we do not track, or that has escaped.
  bool mayBeForeign() const { return Foreign; }
  /// It may also be null or undefined, which cannot be called.
  bool mayBeNull() const { return Null; }

  PointsTo join(const PointsTo &Other) const;
  bool operator==(const PointsTo &Other) const;

private:
  std::shared_ptr<const llvm::SmallVector<Pointee, 1>> Places;
  bool Foreign = false;
  bool Null = false;
};

} // namespace gridfold
