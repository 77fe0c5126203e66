/// \file
/// Where the addresses of functions, of constant tables and of the launch's ABI blocks can go.
///
/// One flow-insensitive analysis answers three questions: which functions an indirect call can
/// reach, which functions unseen code can call, and which bytes of an ABI block a load reads. It
/// follows pointers through offsets, casts, phis, selects, arguments, return values, stack slots
/// and constant tables. Any other use makes the object *escape*, and a pointer from any other
/// source is *foreign*: it may be anything that has escaped, or anything outside the module.
#pragma once

#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/Analysis/PointsTo.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/Instructions.h"

namespace gridfold {

struct TrackedObject {
  enum Kind : uint8_t { Function, Table, Packet, Hidden, Kernarg };
  Kind What;
  /// The function or the table. For Hidden and Kernarg, the function that answers for the reads:
  /// the one that asked for the pointer, or that it was returned to. Null for Packet.
  const llvm::GlobalObject *Owner;
  bool Escaped = false;
  /// The first instruction that was seen to let it escape, if an instruction did.
  const llvm::Instruction *EscapedAt = nullptr;
};

/// The reads of one load that certainly reads an ABI block.
struct AbiAddress {
  AbiBlock Block;
  llvm::SmallVector<int64_t, 2> Offsets;
};

class PointerFlow {
public:
  /// A pointer with more places than this becomes foreign, and they all escape.
  static constexpr unsigned MaxPlaces = 4096;

  explicit PointerFlow(const DeviceModule &M);
  /// Looks at \p F alone: its arguments and the results of its calls are foreign.
  PointerFlow(const DeviceModule &M, const llvm::Function &F);

  llvm::ArrayRef<TrackedObject> objects() const { return Objects; }
  /// Null unless unseen code may call \p F.
  const TrackedObject *escapeOf(const llvm::Function &F) const;

  struct CallTargets {
    llvm::SmallVector<const llvm::Function *, 1> Listed;
    bool MayCallUnknown = false;
  };
  /// For a call of neither an intrinsic nor inline assembly.
  CallTargets targetsOf(const llvm::CallBase &Call) const;

  /// A load or a memory copy, with where it reads and how many bytes at most, if that is known.
  struct Read {
    PointsTo From;
    std::optional<uint64_t> Size;
  };
  /// All that may read an ABI block.
  const llvm::MapVector<const llvm::Instruction *, Read> &abiReads() const { return AbiReads; }
  /// Nothing unless \p Load certainly reads one ABI block, at offsets that can be listed.
  std::optional<AbiAddress> abiAddressOf(const llvm::LoadInst &Load) const;
  bool abiPointersCrossCalls() const { return AbiPointersCrossCalls; }

private:
  friend class FlowBuilder;

  std::vector<TrackedObject> Objects;
  llvm::DenseMap<std::pair<const llvm::GlobalObject *, unsigned>, uint32_t> ObjectIds;
  /// For each call that does not name a function.
  llvm::DenseMap<const llvm::CallBase *, PointsTo> Callees;

  llvm::MapVector<const llvm::Instruction *, Read> AbiReads;
  bool AbiPointersCrossCalls = false;
};

} // namespace gridfold
