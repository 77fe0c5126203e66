/// \file
/// The faults of a program itself that a run can show.
#pragma once

#include "gridfold/Launch/Interval.h"
#include "gridfold/Support/JsonFields.h"

#include "llvm/ADT/DenseMap.h"

namespace llvm {
class DIContext;
class Instruction;
} // namespace llvm

namespace gridfold {

namespace faults {
inline constexpr llvm::StringLiteral OutOfBounds = "out-of-bounds";
inline constexpr llvm::StringLiteral UseAfterFree = "use-after-free";
inline constexpr llvm::StringLiteral LdsRace = "lds-race";
inline constexpr llvm::StringLiteral UnwrittenLds = "uninitialized-lds";
inline constexpr llvm::StringLiteral DivergentBarrier = "divergent-barrier";
inline constexpr llvm::StringLiteral IndexOverflow = "index-overflow";
inline constexpr std::array All{OutOfBounds,  UseAfterFree,     LdsRace,
                                UnwrittenLds, DivergentBarrier, IndexOverflow};
} // namespace faults

/// The innermost line that is not in HIP's or clang's headers. It is empty without debug
/// information.
struct SourceLine {
  std::string File = {};
  uint64_t Line = 0;

  static SourceLine of(const llvm::Instruction &I);
  static SourceLine of(llvm::DIContext &Tables, uint64_t Address);
  /// Such as "a.hip:12".
  std::string text() const;
  /// IR and machine code may name the directory in different ways.
  bool operator==(const SourceLine &Other) const;
};

/// A mask for each aligned word.
using MemoryBits = llvm::DenseMap<const uint8_t *, uint64_t>;

struct Finding {
  std::string Name;
  /// It follows the thread, as in "reads 4 bytes at ...".
  std::string Text;
  Dim3<uint64_t> Thread{}, Block{};
  SourceLine At = {};
  /// The other access of a race, the access that an index is for, or the last of a thread that
  /// missed a barrier.
  SourceLine Other = {};
  /// Of the allocation that the text names.
  SourceLine AllocatedAt = {};
  std::string Launch = {};

  // These last only while the process does.
  /// The instructions behind At and Other, as the engine knows them.
  const void *Site = nullptr, *OtherSite = nullptr;
  /// Where the host's call for that allocation returned to.
  const void *Allocator = nullptr;
  /// Values in memory that a real run would not have may have led to it.
  bool IsDoubtful = false;
  /// What depends on a read of what was not written, if only memory does.
  MemoryBits Spoilt = MemoryBits();

  /// True for another case of one fault.
  bool repeats(const Finding &Earlier) const;
};

/// What a run looks for.
struct Scrutiny {
  bool OfAddresses = false;
  /// Races, reads of what was not written, and barriers.
  bool OfBlocks = false;
  /// No earlier launch has left work undone.
  bool TrustsMemory = true;
  /// These sites read a large number where nothing was written.
  llvm::ArrayRef<const void *> Poisoned = {};
  /// Only the waves of each block run in the opposite order.
  bool SwapsWaves = false;
};

GRIDFOLD_DECLARE_JSON(Finding)

} // namespace gridfold
