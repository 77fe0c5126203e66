/// \file
/// Recognises the values in a function that are its launch's ids, sizes and counts, and gives
/// their ranges.
#pragma once

#include "gridfold/AMDGPU/InputRules.h"
#include "gridfold/Analysis/PointerFlow.h"
#include "gridfold/Launch/LaunchBounds.h"

#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/ValueMap.h"

namespace gridfold {

/// Bytes of an ABI block. A value "is" a slice if its bits are those bytes, zero-extended.
struct AbiSlice {
  AbiBlock Block;
  int64_t Offset;
  unsigned Size;
};

class LaunchValues {
public:
  /// \p Bounds must be tightened.
  LaunchValues(const LaunchBounds &Bounds, AbiLayout Layout, const Processor &Cpu)
      : Bounds(Bounds), Layout(Layout), Cpu(Cpu) {}

  const LaunchBounds &bounds() const { return Bounds; }
  const AbiLayout &layout() const { return Layout; }
  const Processor &processor() const { return Cpu; }

  /// Learns where the loads of \p F read. Volatile and atomic loads are never recognised.
  void learnLoads(const llvm::Function &F, const PointerFlow &Flow);
  void learnLoad(const llvm::LoadInst &Load, AbiAddress Address);
  const AbiAddress *addressOf(const llvm::Value *V) const;
  bool hasLoads() const { return !Loads.empty(); }

  /// Sees through the casts, shifts and masks that take one part of a wider load.
  std::optional<AbiSlice> sliceOf(const llvm::Value *V) const { return sliceOf(V, 0); }
  /// The field that the integer \p V is, whole and with nothing else; or null.
  const AbiField *fieldOf(const llvm::Value *V) const;
  bool is(const llvm::Value *V, Quantity What, unsigned Dim) const;
  /// True for the loaded group size, and for a constant that is known to equal it.
  bool isGroupSize(const llvm::Value *V, unsigned Dim) const;
  /// True if \p V is a value that satisfies \p IsFactor, times the group size, without loss.
  bool isTimesGroupSize(const llvm::Value *V, unsigned Dim,
                        llvm::function_ref<bool(const llvm::Value *)> IsFactor) const;
  /// The id that \p V is, perhaps zero-extended.
  static std::optional<IdRead> idOf(const llvm::Value *V);

  Interval rangeOf(Quantity What, unsigned Dim) const;
  Interval rangeOf(IdRead Id) const;
  /// The slice as an unsigned integer of its own width.
  llvm::ConstantRange rangeOf(const AbiSlice &Slice) const;

private:
  std::optional<AbiSlice> sliceOf(const llvm::Value *V, unsigned Depth) const;
  Interval groupsLaunched(unsigned Dim) const;
  bool mayUseClusters() const;

  struct DropWhenDeleted : llvm::ValueMapConfig<const llvm::Value *> {
    enum : uint8_t { FollowRAUW = 0 };
  };
  LaunchBounds Bounds;
  AbiLayout Layout;
  Processor Cpu;
  llvm::ValueMap<const llvm::Value *, AbiAddress, DropWhenDeleted> Loads{4};
};

llvm::ConstantRange toConstantRange(Interval Values, unsigned Bits);

} // namespace gridfold
