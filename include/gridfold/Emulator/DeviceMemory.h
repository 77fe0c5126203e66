/// \file
/// The memory that kernels can change, with a way to run two of them from the same contents.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <vector>

namespace gridfold {

/// Writes are caught by page protection, so the cost follows what a launch changes, and at most
/// two copies of that are held. There is one for the process, since a signal handler must find it.
class DeviceMemory {
public:
  static DeviceMemory &get();

  /// Null if there is no room. Addresses are the same from run to run, relative to each other.
  /// An access a little outside one, or to one that was released lately, is in no other.
  void *allocate(size_t Bytes, const void *Caller = nullptr);
  /// False if \p Address is not an allocation.
  bool release(void *Address);
  /// Memory of the program's own that kernels may reach too, until it is dropped. It is copied
  /// whole for each comparison. Each is false if there is nothing to do.
  bool adopt(void *Address, size_t Bytes);
  bool drop(void *Address) { return Adopted.erase(static_cast<uint8_t *>(Address)) != 0; }
  size_t capacity() const { return Capacity; }
  /// The allocation that holds \p Address, by number from 1, and the offset into it; else 0, 0.
  std::pair<uint64_t, uint64_t> locate(const void *Address) const;
  struct Allocation {
    uintptr_t Begin;
    size_t Asked;
    uint64_t Number;
    const void *Caller;
    bool IsFreed = false;
  };
  /// Null if \p Address is further from them all than an index of 32 bits can take it.
  const Allocation *nearest(uintptr_t Address) const;

  /// Starts to remember the present contents.
  void watch();
  /// Goes back to the remembered contents.
  void rewind();
  /// Keeps the present contents as the reference, and rewinds.
  void keepAsReference();
  /// The aligned words whose present contents are not the reference's.
  struct Difference {
    const uint8_t *Word;
    uint64_t Now;
    uint64_t Reference;
  };
  std::vector<Difference> differences() const;
  /// Keeps the present contents and forgets the rest.
  void commit();
  /// The same for the contents that had these differences from the reference.
  void commitAs(const std::vector<Difference> &Earlier);

  /// Lets a write to \p Address go ahead, as after its SIGSEGV. False if it is not watched.
  bool noteWrite(const void *Address);

private:
  DeviceMemory();

  enum class Chunk : uint8_t { Clean, Saved, SavedWithReference };
  struct Copies {
    std::vector<uint8_t> Before, Reference;
  };
  size_t Capacity;
  /// The bytes before Live that nothing can use.
  size_t Moat;
  uint8_t *Live;
  uint8_t *Before;
  uint8_t *Reference;
  size_t Used = 0;
  uint64_t Allocated = 0;
  bool IsWatching = false;
  /// Held by the thread that is saving a chunk.
  std::atomic_flag IsSaving;
  std::vector<Chunk> Chunks;
  std::map<uint8_t *, Copies> Adopted;
  std::map<uintptr_t, Allocation> Allocations;
  /// By size, in the order of their release.
  std::map<size_t, std::deque<uintptr_t>> Free;
};

} // namespace gridfold
