/// \file
/// Looks for the program's faults in one block at a time. Both engines tell it what their threads
/// do. It relies on each wave running to its next barrier before another starts.
#pragma once

#include "Run.h"

namespace gridfold {

struct Region {
  uintptr_t Begin = 0;
  size_t Size = 0;

  bool contains(uintptr_t Address) const { return Address - Begin < Size; }
  bool holds(uintptr_t Address, size_t Bytes) const {
    return contains(Address) && Bytes <= Size - (Address - Begin);
  }
  uint8_t *data() const { return llvm::bit_cast<uint8_t *>(Begin); }
};

struct Access {
  const void *Site;
  /// Its number in the block.
  uint32_t Thread;
  uint64_t Bytes = 0;
  bool Writes = false;
  bool IsAtomic = false;
  /// Its address may come from memory.
  bool IsIndirect = true;
};

/// Such as "reads 4 bytes at offset 16 of 'table', which has 16 bytes".
std::string describeStray(const Access &A, int64_t Offset, const llvm::Twine &Object,
                          uint64_t Size);

class BlockWatch {
public:
  /// \p NameLds gives such as "offset 8 of 'tile'". Without \p RunsInStep, the threads of a wave
  /// run one after another between their operations across lanes.
  BlockWatch(const Dispatch &Launch, uint8_t *Lds, uint32_t WaveSize, bool RunsInStep,
             std::function<std::string(uint64_t)> NameLds);

  void begin(const GroupSample::Group &Group, uint64_t Step, uint64_t Steps);
  /// Whether this block's LDS is followed. That takes long, so in a large launch not all are.
  bool FollowsLds = false;

  /// Returns a region around \p Address that is fine to access, or else an empty one. The compiler
  /// may have widened the access up to a multiple of \p Padding. \p Base is what it started from.
  Region checkGlobal(const Access &A, uintptr_t Address, uint64_t Padding, uintptr_t Base);
  void checkOverflow(const Access &A, const void *Cause, uintptr_t Address, uintptr_t Base);
  /// Before the access, which is to one element.
  void readLds(const Access &A, uint64_t Offset);
  /// After it.
  void wroteLds(const Access &A, uint64_t Offset);

  void meetInWave() { ++Phase; }
  void arrive(const void *Barrier, uint32_t Thread);
  /// \p Last is its last store or access to LDS since its last barrier, or null.
  void end(const void *Last, uint32_t Thread);
  void openBarrier();

  /// Null if that site has had its finding.
  Finding *report(llvm::StringRef Name, const Access &A, const void *Other,
                  llvm::function_ref<std::string()> Text);

private:
  /// The first of its kind in some stretch of time.
  struct Visit {
    const void *Site = nullptr;
    uint64_t When = 0;
    uint16_t Thread = 0;
    uint8_t Bytes = 0;
    bool IsAtomic = false, IsIndirect = false;
  };
  /// For four bytes of LDS. Those of a Visit are a mask.
  struct Cell {
    Visit Read, Write, ReadInWave;
    uint64_t WrittenIn = 0;
    std::array<uint8_t, 4> Value{};
    uint8_t Written = 0;
  };
  template <typename Fn> void forEachCell(const Access &A, uint64_t Offset, Fn Look);
  bool isOtherWave(const Visit &Earlier, const Access &A) const {
    return (Earlier.Thread ^ A.Thread) >= WaveSize;
  }
  void meet(const Visit &Earlier, bool Wrote, const Access &A, uint8_t Bytes, uint64_t Offset);
  void keep(Visit &First, const Access &A, uint8_t Bytes) const;
  Finding findingFor(llvm::StringRef Name, const Access &A, const void *Other,
                     std::string Text) const;
  Dim3<uint64_t> placeOf(uint32_t Thread) const;
  std::string nameOf(uint32_t Thread) const;

  const Scrutiny &Wanted;
  uint8_t *Lds;
  uint32_t WaveSize;
  bool RunsInStep;
  std::function<std::string(uint64_t)> NameLds;
  GroupSample::Group Now{};

  static constexpr size_t PageCells = 256;
  std::vector<std::unique_ptr<std::array<Cell, PageCells>>> Pages;
  /// These count the stretches between barriers, and between operations across lanes.
  uint64_t Epoch = 0, FirstEpoch = 0, Phase = 0;
  bool TrustsMemory;

  Visit Waiting;
  struct Ending {
    Visit Last;
    /// That at which others waited.
    Visit Barrier = {};
  };
  llvm::SmallVector<Ending> Endings;
};

} // namespace gridfold
