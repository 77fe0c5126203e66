#include "gridfold/Emulator/DeviceMemory.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/MathExtras.h"

#include <cassert>
#include <cstring>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

using namespace llvm;

namespace gridfold {
namespace {

constexpr size_t ChunkSize = size_t{256} << 10;
constexpr size_t Alignment = 256;
constexpr size_t Mebibyte = size_t{1} << 20;
constexpr size_t FullCapacity = Mebibyte << 16;

size_t roomFor(size_t Bytes) { return alignTo(std::max<size_t>(Bytes, 1), Alignment); }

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

/// There are three regions of this size. Under `ulimit -v` they leave as much again to the program,
/// beside what the libraries and the work-items' stacks need.
size_t affordableCapacity() {
  constexpr size_t Gibibyte = size_t{1} << 30;
  rlimit Limit{};
  getrlimit(RLIMIT_AS, &Limit);
  const size_t Spare = Limit.rlim_cur - std::min<size_t>(Limit.rlim_cur, Gibibyte);
  return alignDown(std::clamp(Spare / 4, Gibibyte / 64, FullCapacity), ChunkSize);
}

void addDifferences(const uint8_t *Now, const uint8_t *Then, size_t Size,
                    std::vector<DeviceMemory::Difference> &All) {
  if (std::memcmp(Now, Then, Size) == 0)
    return;
  // Adopted memory may start and end inside a word.
  const auto Skew = static_cast<ptrdiff_t>(reinterpret_cast<uintptr_t>(Now) % sizeof(uint64_t));
  for (ptrdiff_t At = -Skew; At < static_cast<ptrdiff_t>(Size); At += sizeof(uint64_t)) {
    const size_t First = std::max<ptrdiff_t>(At, 0);
    const size_t Count = std::min(At + sizeof(uint64_t), Size) - First;
    if (std::memcmp(Now + First, Then + First, Count) == 0)
      continue;
    const uint64_t Word = support::endian::read64le(Now + At);
    All.push_back({Now + At, Word, Word});
    std::memcpy(reinterpret_cast<uint8_t *>(&All.back().Reference) + (First - At), Then + First,
                Count);
  }
}

uint8_t *reserve(size_t Capacity, int Access) {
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
    : Capacity(affordableCapacity()), Moat(Capacity == FullCapacity ? Capacity : 0),
      Live(reserve(Moat + Capacity, PROT_NONE) + Moat),
      Before(reserve(Capacity, PROT_READ | PROT_WRITE)),
      Reference(reserve(Capacity, PROT_READ | PROT_WRITE)) {
  // Live is protected chunk by chunk, which would split its huge pages.
  for (uint8_t *Copy : {Before, Reference})
    madvise(Copy, Capacity, MADV_HUGEPAGE);
}

void *DeviceMemory::allocate(size_t Asked, const void *Caller) {
  if (Asked > Capacity)
    return nullptr;
  const size_t Bytes = roomFor(Asked);
  // Gaps and released memory take only addresses, but those run out too.
  const bool HasPlenty = Used + Bytes < Capacity / 4;
  constexpr size_t KeptBack = 64;
  std::deque<uintptr_t> &Released = Free[Bytes];
  uintptr_t Address = 0;
  if (Released.size() > (HasPlenty ? KeptBack : 0)) {
    Address = Released.front();
    Released.pop_front();
  } else {
    // As on a GPU, a little past either end can be read without a fault.
    const size_t Start = std::max(Used, ChunkSize);
    const size_t Gap = HasPlenty ? std::clamp(Bytes, Mebibyte / 16, 64 * Mebibyte) : 0;
    const size_t End = divideCeil(Start + Bytes + Gap, ChunkSize) + 1;
    if (End * ChunkSize > Capacity || mprotect(Live, End * ChunkSize, PROT_READ | PROT_WRITE) != 0)
      return nullptr;
    assert(!IsWatching && "growing has just lifted the protection");
    Chunks.resize(End);
    Address = bit_cast<uintptr_t>(Live + Start);
    Used = Start + Bytes + Gap;
  }
  Allocations.insert_or_assign(Address, Allocation{Address, Asked, ++Allocated, Caller});
  return bit_cast<void *>(Address);
}

bool DeviceMemory::release(void *Address) {
  const auto Found = Allocations.find(bit_cast<uintptr_t>(Address));
  if (Found == Allocations.end() || std::exchange(Found->second.IsFreed, true))
    return false;
  const size_t Bytes = roomFor(Found->second.Asked);
  const size_t Offset = static_cast<uint8_t *>(Address) - Live;
  const size_t Page = getpagesize();
  if (const size_t First = alignTo(Offset, Page); First + Page <= Offset + Bytes)
    for (uint8_t *Copy : {Live, Before, Reference})
      madvise(Copy + First, alignDown(Offset + Bytes - First, Page), MADV_DONTNEED);
  Free[Bytes].push_back(Found->first);
  return true;
}

bool DeviceMemory::adopt(void *Address, size_t Bytes) {
  auto *Begin = static_cast<uint8_t *>(Address);
  return locate(Address).first == 0 &&
         Adopted.try_emplace(Begin, Copies{std::vector<uint8_t>(Bytes), {}}).second;
}

const DeviceMemory::Allocation *DeviceMemory::nearest(uintptr_t Address) const {
  if (Allocations.empty() || Address - bit_cast<uintptr_t>(Live - Moat) >= Moat + Capacity)
    return nullptr;
  const auto After = Allocations.upper_bound(Address);
  if (After == Allocations.begin())
    return &After->second;
  const Allocation &Below = std::prev(After)->second;
  const uintptr_t End = Below.Begin + Below.Asked;
  return After == Allocations.end() || Address < End + (After->first - End) / 4 * 3
             ? &Below
             : &After->second;
}

std::pair<uint64_t, uint64_t> DeviceMemory::locate(const void *Address) const {
  const Allocation *Own = nearest(bit_cast<uintptr_t>(Address));
  const uint64_t Offset = Own ? bit_cast<uintptr_t>(Address) - Own->Begin : 0;
  if (!Own || Own->IsFreed || Offset >= roomFor(Own->Asked))
    return {0, 0};
  return {Own->Number, Offset};
}

void DeviceMemory::watch() {
  assert(!IsWatching && "one comparison at a time");
  IsWatching = true;
  mprotect(Live, Chunks.size() * ChunkSize, PROT_READ);
  for (auto &[Now, Own] : Adopted)
    std::copy_n(Now, Own.Before.size(), Own.Before.begin());
}

bool DeviceMemory::noteWrite(const void *Address) {
  const size_t Index =
      (reinterpret_cast<uintptr_t>(Address) - reinterpret_cast<uintptr_t>(Live)) / ChunkSize;
  if (!IsWatching || Index >= Chunks.size())
    return false;
  // Another thread may be making its own first write to the chunk.
  while (IsSaving.test_and_set())
    sched_yield();
  if (Chunks[Index] == Chunk::Clean) {
    Chunks[Index] = Chunk::Saved;
    saveChunk(Before + Index * ChunkSize, Live + Index * ChunkSize);
  }
  const bool IsOpen = mprotect(Live + Index * ChunkSize, ChunkSize, PROT_READ | PROT_WRITE) == 0;
  IsSaving.clear();
  return IsOpen;
}

void DeviceMemory::rewind() {
  for (const auto &[Now, Own] : Adopted)
    copy(Own.Before, Now);
  for (const auto &[Index, State] : enumerate(Chunks))
    if (State != Chunk::Clean)
      std::memcpy(Live + Index * ChunkSize, Before + Index * ChunkSize, ChunkSize);
}

void DeviceMemory::keepAsReference() {
  for (auto &[Now, Own] : Adopted) {
    Own.Reference.assign(Now, Now + Own.Before.size());
    copy(Own.Before, Now);
  }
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
  for (const auto &[Index, State] : enumerate(Chunks))
    if (State != Chunk::Clean)
      addDifferences(Live + Index * ChunkSize,
                     (State == Chunk::Saved ? Before : Reference) + Index * ChunkSize, ChunkSize,
                     All);
  for (const auto &[Now, Own] : Adopted)
    addDifferences(Now, Own.Reference.data(), Own.Reference.size(), All);
  return All;
}

void DeviceMemory::commitAs(const std::vector<Difference> &Earlier) {
  auto Put = [](const uint8_t *Word, uint64_t From, uint64_t To) {
    for (unsigned Byte = 0; Byte < sizeof To; ++Byte)
      if (static_cast<uint8_t>((From ^ To) >> Byte * 8) != 0)
        const_cast<uint8_t *>(Word)[Byte] = To >> Byte * 8;
  };
  const std::vector<Difference> Present = differences();
  commit();
  for (const auto &[Word, Now, Then] : Present)
    Put(Word, Now, Then);
  for (const auto &[Word, Now, Then] : Earlier)
    Put(Word, Then, Now);
}

void DeviceMemory::commit() {
  IsWatching = false;
  mprotect(Live, Chunks.size() * ChunkSize, PROT_READ | PROT_WRITE);
  std::ranges::fill(Chunks, Chunk::Clean);
}

} // namespace gridfold
