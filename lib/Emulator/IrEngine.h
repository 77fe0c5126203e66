/// \file
/// What generated code reads and calls in place of a GPU's registers and instructions.
#pragma once

#include "BlockWatch.h"
#include "gridfold/AMDGPU/AbiLayout.h"
#include "gridfold/Emulator/Program.h"

namespace gridfold {

/// What a function's attributes say about its launches.
struct StatedBounds {
  std::string Function;
  Interval Flat;
  Dim3<Interval> Block;
  Dim3<Interval> Groups;
  std::optional<Dim3<uint32_t>> Cluster;
  bool Uniform = false;

  static StatedBounds of(const llvm::Function &F);
  /// Empty if \p Launch satisfies them.
  std::string violationBy(const Dispatch &Launch) const;
};

/// The registers of the running work-item.
struct Registers {
  Dim3<uint32_t> Item;
  uint32_t Lane;
  /// The inputs that some function on the stack has given up, as InputSet's bits.
  uint32_t Denied;
  /// See BlockWatch::end. Just before a barrier it is that barrier.
  const void *Last = nullptr;
};

// Generated code uses this CPU's loads and addresses in place of the GPU's.
static_assert(llvm::endianness::native == llvm::endianness::little && sizeof(void *) == 8);

/// An instruction that may be at fault.
struct Site {
  SourceLine At;
  bool IsIndirect = false, Writes = false, IsAtomic = false;
  /// Its function orders its waves by atomic operations.
  bool IsOrdered = false;
  /// Of a vector that it loads; or the size of a local array that it indexes in registers.
  uint64_t ElementBytes = 0;
  /// For this run: where its access may start, and the variable in LDS that it last reached.
  Region Fine = {}, InLds = {};
};

using NamedRegions = std::vector<std::pair<Region, std::string>>;

enum class WaveOperation : uint8_t { Barrier, Ballot, FirstLane, ReadLane };

/// The state of the engine that runs IR. The one for machine code is in Waves.
struct IrEngine {
  static IrEngine &get();
  /// The number of the running work-item in its group.
  uint32_t thread() const {
    return Now.Item[0] + GroupSize[0] * (Now.Item[1] + GroupSize[1] * Now.Item[2]);
  }
  /// The last variable in LDS that starts at or before \p Address, and its name.
  std::pair<Region, const char *> ldsAt(uintptr_t Address) const;

  Registers Now{};
  Dim3<uint32_t> Group{};
  Dim3<uint32_t> GroupSize{};
  Dim3<uint32_t> Cluster{};
  Dim3<uint32_t> GroupInCluster{};
  uint32_t ItemsInX = 0;
  uint32_t LdsKernelId = 0;
  uint64_t Operations = 0;
  const uint8_t *Arguments = nullptr;
  const uint8_t *Hidden = nullptr;
  alignas(64) std::array<uint8_t, 64> Packet{};

  /// These lie below 4 GiB, so that a 32-bit LDS or private pointer can hold their addresses.
  Region Lds;
  Region Stacks;
  const NamedRegions *Variables = nullptr;
  Region AllVariables;
  const NamedRegions *LdsVariables = nullptr;
  BlockWatch *Watch = nullptr;
  /// Not zero in a group whose LDS the watch follows.
  uint64_t FollowsLds = 0;
  /// The sites that hold something for this run.
  std::vector<Site *> Cached;
  Origins *Traced = nullptr;
  /// Those of a call's arguments, and then of its result.
  std::array<uint64_t, 32> PassedOrigins{};
  AbiVersion Version = AbiVersion::V5;
  /// The kernel's own attributes alone decide which hidden slots the runtime fills.
  uint32_t UnfilledSlots = 0;
  const Dispatch *Launch = nullptr;
};

/// An index a little below it still lands in LDS.
inline constexpr size_t DynamicLdsAt = size_t{64} << 10;
inline constexpr size_t HiddenBlockSize = 256;
inline constexpr size_t StackSize = size_t{512} << 10;

// Generated code calls these.
[[noreturn]] void stopRun(uint32_t Kind, const char *Why);
void checkBounds(const StatedBounds *Bounds);
void checkHiddenRead(const uint8_t *Address, uint64_t Size);
void groupBarrier();
/// Calls and wave operations are sites, which each function numbers in program order.
void enterCall(uint32_t Site);
void leaveCall();
/// Waits for the lanes that reach the same \p Site through the same calls.
uint64_t waveOperation(uint32_t Site, uint32_t Operation, uint32_t Value, uint32_t FromLane);
inline constexpr uint32_t NoSourceLane = MaxU32;
uint32_t dppSourceLane(uint32_t Control, uint32_t Lane);
uint32_t swizzleSourceLane(uint32_t Pattern, uint32_t Lane);

/// Runs work-items From up to To of the current row of the current group.
using KernelEntry = void (*)(uint32_t From, uint32_t To);

struct LoadedKernel {
  KernelEntry Entry = nullptr;
  StatedBounds Bounds;
  /// The offset and size of each argument.
  std::vector<std::pair<size_t, size_t>> Arguments;
  size_t HiddenOffset = 0;
  uint32_t Denied = 0;
  uint32_t WaveSize = 64;
  /// After a link, callees find the kernel's LDS in a table, by this number.
  uint32_t LdsKernelId = 0;
  /// It may reach a barrier or a wave operation, so each work-item needs a stack of its own.
  bool Synchronizes = false;
};

/// Runs every group of the launch. It does not return if the run is stopped.
void runGroups(const LoadedKernel &Kernel);

/// Fills the packet and \p Hidden as the runtime does.
void describeLaunch(const Dispatch &Launch, AbiVersion Version,
                    llvm::MutableArrayRef<uint8_t> Packet, llvm::MutableArrayRef<uint8_t> Hidden);

} // namespace gridfold
