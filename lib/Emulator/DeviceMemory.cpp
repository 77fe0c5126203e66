#include "gridfold/Emulator/DeviceMemory.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/MathExtras.h"

#include <cassert>
#include <cstring>
#include <sys/mman.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

using namespace llvm;

namespace gridfold {
namespace {

constexpr size_t Capacity = size_t{64} << 30;
constexpr size_t ChunkSize = size_t{256} << 10;
constexpr size_t Alignment = 256;

/// For a copy that is not read again soon, and so should not pass through the cache.
void saveChunk(uint8_t *To, const uint8_t *From) {
#ifdef __SSE2__
  for (size_t Offset = 0; Offset < ChunkSize; Offset += sizeof(__m128i))
    _mm_stream_si128(reinterpret_cast<__m128i *>(To + Offset),
                     _mm_load_si128(reinterpret_cast<const __m128i *>(From + Offset)));
  _mm_sfence();
#else
  std::memcpy(To, From, ChunkSize);
#endif
}

uint8_t *reserve(int Access) {
  void *Region =
      mmap(nullptr, Capacity, Access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (Region == MAP_FAILED)
    report_fatal_error("gridfold cannot reserve address space for device memory",
                       /*gen_crash_diag=*/false);
  return static_cast<uint8_t *>(Region);
}

} // namespace

DeviceMemory &DeviceMemory::get() {
  static auto *const Only = new DeviceMemory;
  return *Only;
}

DeviceMemory::DeviceMemory()
    : Live(reserve(PROT_NONE)), Before(reserve(PROT_READ | PROT_WRITE)),
      Reference(reserve(PROT_READ | PROT_WRITE)) {
  // Live is protected chunk by chunk, which would split its huge pages.
  for (uint8_t *Copy : {Before, Reference})
    madvise(Copy, Capacity, MADV_HUGEPAGE);
}

void *DeviceMemory::allocate(size_t Bytes) {
  if (Bytes > Capacity)
    return nullptr;
  Bytes = alignTo(std::max<size_t>(Bytes, 1), Alignment);
  uint8_t *Address = nullptr;
  if (auto Reused = Free.extract(Bytes)) {
    Address = Reused.mapped();
  } else {
    // As on a GPU, a little past either end can be read without a fault.
    const size_t Start = std::max(Used, ChunkSize);
    const size_t End = divideCeil(Start + Bytes, ChunkSize) + 1;
    if (End * ChunkSize > Capacity || mprotect(Live, End * ChunkSize, PROT_READ | PROT_WRITE) != 0)
      return nullptr;
    assert(!IsWatching && "growing has just lifted the protection");
    Chunks.resize(End);
    Address = Live + Start;
    Used = Start + Bytes;
  }
  Allocations[Address] = {Bytes, ++Allocated};
  return Address;
}

bool DeviceMemory::release(void *Address) {
  const auto Found = Allocations.extract(static_cast<uint8_t *>(Address));
  if (!Found)
    return false;
  const size_t Bytes = Found.mapped().Bytes;
  const size_t Offset = Found.key() - Live;
  if (const size_t First = alignTo(Offset, ChunkSize); First + ChunkSize <= Offset + Bytes)
    for (uint8_t *Copy : {Live, Before, Reference})
      madvise(Copy + First, alignDown(Offset + Bytes - First, ChunkSize), MADV_DONTNEED);
  Free.emplace(Bytes, Live + Offset);
  return true;
}

std::pair<uint64_t, uint64_t> DeviceMemory::locate(const void *Address) const {
  const auto *Byte = static_cast<const uint8_t *>(Address);
  auto It = Allocations.upper_bound(Byte);
  if (It == Allocations.begin())
    return {0, 0};
  --It;
  if (Byte >= It->first + It->second.Bytes)
    return {0, 0};
  return {It->second.Number, Byte - It->first};
}

void DeviceMemory::watch() {
  assert(!IsWatching && "one comparison at a time");
  IsWatching = true;
  mprotect(Live, Chunks.size() * ChunkSize, PROT_READ);
}

bool DeviceMemory::noteWrite(const void *Address) {
  const size_t Index =
      (reinterpret_cast<uintptr_t>(Address) - reinterpret_cast<uintptr_t>(Live)) / ChunkSize;
  if (!IsWatching || Index >= Chunks.size() || Chunks[Index] != Chunk::Clean)
    return false;
  Chunks[Index] = Chunk::Saved;
  saveChunk(Before + Index * ChunkSize, Live + Index * ChunkSize);
  return mprotect(Live + Index * ChunkSize, ChunkSize, PROT_READ | PROT_WRITE) == 0;
}

void DeviceMemory::rewind() {
  for (const auto &[Index, State] : enumerate(Chunks))
    if (State != Chunk::Clean)
      std::memcpy(Live + Index * ChunkSize, Before + Index * ChunkSize, ChunkSize);
}

void DeviceMemory::keepAsReference() {
  for (const auto &[Index, State] : enumerate(Chunks)) {
    if (State == Chunk::Clean)
      continue;
    State = Chunk::SavedWithReference;
    // Rewinding each chunk at once finds it still in the cache.
    saveChunk(Reference + Index * ChunkSize, Live + Index * ChunkSize);
    std::memcpy(Live + Index * ChunkSize, Before + Index * ChunkSize, ChunkSize);
  }
}

std::vector<DeviceMemory::Difference> DeviceMemory::differences() const {
  std::vector<Difference> All;
  for (const auto &[Index, State] : enumerate(Chunks)) {
    const uint8_t *Now = Live + Index * ChunkSize;
    const uint8_t *Then = (State == Chunk::Saved ? Before : Reference) + Index * ChunkSize;
    if (State == Chunk::Clean || std::memcmp(Now, Then, ChunkSize) == 0)
      continue;
    for (size_t At = 0; At < ChunkSize; At += sizeof(uint64_t))
      if (std::memcmp(Now + At, Then + At, sizeof(uint64_t)) != 0)
        All.push_back(
            {Now + At, support::endian::read64le(Now + At), support::endian::read64le(Then + At)});
  }
  return All;
}

void DeviceMemory::commit() {
  IsWatching = false;
  mprotect(Live, Chunks.size() * ChunkSize, PROT_READ | PROT_WRITE);
  std::ranges::fill(Chunks, Chunk::Clean);
}

} // namespace gridfold
