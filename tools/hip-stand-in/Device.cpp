/// \file
/// What a program can ask about the one device, and about a kernel on it.

#include "Runtime.h"
#include "gridfold/AMDGPU/CodeObject.h"
#include "gridfold/AMDGPU/Processor.h"
#include "gridfold/Emulator/DeviceMemory.h"
#include "gridfold/Launch/LaunchBounds.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Process.h"

using namespace llvm;
using namespace gridfold;

namespace {

/// HIP 6 laid out hipDeviceProp_t anew.
enum Layout : uint8_t { Hip5, Hip6 };

struct Property {
  /// Its hipDeviceAttribute_t, and its offset in each layout. No field needs more than 32 bits.
  int Attribute;
  std::array<size_t, 2> Offset;
  uint32_t Value;
};

constexpr const char *DeviceName = "gridfold CPU stand-in";
constexpr int HostNativeAtomics = 15, EndOfAttributes = 19999;

/// If no file with variants has picked it, the program's own does, which registers last.
std::string processorName() {
  const auto State = runtime();
  if (!State->Judge)
    return "";
  if (State->Judge->Settings.Processor.empty() && !State->Kernels.empty())
    State->kernel(std::ranges::max_element(State->Kernels, {}, [](const auto &Each) {
                    return Each.second.Unit->Number;
                  })->first);
  return State->Judge->Settings.Processor;
}

/// Few, so that programs which size their work by them stay quick, and small launches go wide.
uint32_t computeUnits() {
  uint16_t Units = 0;
  return to_integer(sys::Process::GetEnv("GRIDFOLD_COMPUTE_UNITS").value_or(""), Units) &&
                 Units != 0
             ? Units
             : 4;
}

size_t deviceBytes() { return std::min(size_t{8} << 30, DeviceMemory::get().capacity()); }

std::vector<Property> properties() {
  const Processor Gpu = Processor::get(StringRef(processorName()).split(':').first);
  const uint32_t Lds = std::max(Gpu.MaxGroupLds, 64U << 10);
  const uint32_t Threads = Gpu.MaxWavesPerEu * Gpu.EusPerCu * Gpu.WaveSize;
  const uint32_t MaxGridYZ = Gpu.Major == 12 ? 65536 : INT32_MAX;
  std::vector<Property> All{{23, {328, 360}, Gpu.Major},      // ComputeCapabilityMajor
                            {87, {276, 308}, Gpu.WaveSize},   // WarpSize
                            {83, {320, 352}, INT32_MAX},      // TotalConstantMemory
                            {74, {264, 296}, Lds},            // MaxSharedMemoryPerBlock
                            {10002, {376, 1416}, Lds},        // MaxSharedMemoryPerMultiprocessor
                            {71, {272, 304}, 64 << 10},       // MaxRegistersPerBlock
                            {19, {340, 616}, 8 << 20},        // L2CacheSize
                            {56, {280, 320}, MaxFlatSize},    // MaxThreadsPerBlock
                            {57, {344, 624}, Threads},        // MaxThreadsPerMultiProcessor
                            {63, {336, 388}, computeUnits()}, // MultiprocessorCount
                            {5, {308, 348}, 1'000'000},       // ClockRate
                            {60, {312, 608}, 1'000'000},      // MemoryClockRate
                            {59, {316, 612}, 1024},           // MemoryBusWidth
                            {3, {388, 400}, 1},               // CanMapHostMemory
                            {24, {772, 652}, 1},              // ManagedMemory
                            {8, {360, 576}, 1}};              // ConcurrentKernels
  // MaxBlockDimX and MaxGridDimX, each followed by y and z.
  for (unsigned D = 0; D < NumDims; ++D)
    append_values(All, Property{26 + static_cast<int>(D), {284 + D * 4, 324 + D * 4}, MaxFlatSize},
                  Property{29 + static_cast<int>(D),
                           {296 + D * 4, 336 + D * 4},
                           D == 0 ? INT32_MAX : MaxGridYZ});
  return All;
}

hipError_t describeDevice(char *To, int Device, Layout L) {
  if (!To || Device != 0)
    return require(false, To ? hipErrorInvalidDevice : hipErrorInvalidValue);
  constexpr size_t NameSize = 256;
  std::memset(To, 0, L == Hip5 ? 792 : 1472);
  std::snprintf(To, NameSize, "%s", DeviceName);
  std::snprintf(To + (L == Hip5 ? 396 : 1160), NameSize, "%s", processorName().c_str());
  support::endian::write64le(To + (L == Hip5 ? 256 : 288), deviceBytes());
  for (const Property &P : properties())
    std::memcpy(To + P.Offset[L], &P.Value, sizeof P.Value);
  return require(true);
}

template <typename T> hipError_t answerFor(int Device, T *To, std::type_identity_t<T> Value) {
  return Device == 0 ? answer(To, Value) : setLastError(hipErrorInvalidDevice);
}

/// What does not fit is cut off. It is an error if \p Room is less than \p Needed.
hipError_t answerText(int Device, char *To, int Room, int Needed, const char *Text) {
  if (Device == 0 && To && Room > 0)
    std::snprintf(To, Room, "%s", Text);
  return Device == 0 ? require(To && Room >= Needed) : setLastError(hipErrorInvalidDevice);
}

struct FunctionAttributes {
  int BinaryVersion, CacheMode;
  size_t ConstantBytes, ScratchBytes;
  int MaxDynamicLds, MaxBlockSize, Registers, Carveout, PtxVersion;
  size_t LdsBytes;
};

template <typename Fn> hipError_t withFigures(const void *Handle, Fn Answer) {
  const auto State = runtime();
  const Symbol *Kernel = State->kernel(Handle);
  return Kernel ? Answer(Kernel->Unit->figuresOf(Kernel->Name))
                : setLastError(hipErrorInvalidDeviceFunction);
}

int residentBlocks(KernelFigures K, int BlockSize, size_t DynamicLds) {
  const Processor Gpu = Processor::of(K);
  K.LdsBytes = SaturatingAdd<uint64_t>(K.LdsBytes, DynamicLds);
  if (BlockSize > static_cast<int>(MaxFlatSize) || (Gpu.IsKnown && K.LdsBytes > Gpu.MaxGroupLds))
    return 0;
  K.MaxBlockSize = MaxFlatSize;
  const uint64_t ByWaves =
      atBlockSize(K, BlockSize).Occupancy * Gpu.EusPerCu / divideCeil(BlockSize, Gpu.WaveSize);
  return static_cast<int>(K.LdsBytes == 0 ? ByWaves : std::min(ByWaves, Gpu.LdsBytes / K.LdsBytes));
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): these are HIP's names.
extern "C" {

hipError_t hipInit(unsigned Flags) { return require(Flags == 0); }
hipError_t hipGetDeviceCount(int *Count) { return answer(Count, 1); }
hipError_t hipGetDevice(int *Device) { return answer(Device, 0); }
hipError_t hipSetDevice(int Device) { return require(Device == 0, hipErrorInvalidDevice); }
hipError_t hipDeviceGet(int *Handle, int Device) { return answerFor(Device, Handle, 0); }
hipError_t hipDeviceGetUuid(std::array<char, 16> *Id, int Device) {
  return answerFor(Device, Id, {});
}
hipError_t hipDeviceTotalMem(size_t *Bytes, int Device) {
  return answerFor(Device, Bytes, deviceBytes());
}
hipError_t hipDeviceGetName(char *To, int Room, int Device) {
  return answerText(Device, To, Room, 1, DeviceName);
}
hipError_t hipDeviceGetPCIBusId(char *To, int Room, int Device) {
  return answerText(Device, To, Room, 13, "0000:00:00.0");
}
hipError_t hipDeviceCanAccessPeer(int *Can) { return answer(Can, 0); }
hipError_t hipDeviceEnablePeerAccess() { return setLastError(hipErrorInvalidDevice); }
GRIDFOLD_ALSO(hipDeviceEnablePeerAccess) hipDeviceDisablePeerAccess;
hipError_t hipDeviceGetStreamPriorityRange(int *Least, int *Greatest) {
  answer(Least, 0), answer(Greatest, 0);
  return require(true);
}
hipError_t hipDeviceSynchronize() { return require(true); }
GRIDFOLD_ALSO(hipDeviceSynchronize)
hipDeviceReset, hipDeviceSetCacheConfig, hipSetDeviceFlags, hipDeviceSetSharedMemConfig;

/// The limits are those of the stack, the printf buffer and the heap. They change nothing here.
static std::array<size_t, 3> Limits{1024, 1 << 20, 8 << 20};
hipError_t hipDeviceGetLimit(size_t *Value, unsigned Limit) {
  return Limit < Limits.size() ? answer(Value, Limits[Limit]) : require(false);
}
hipError_t hipDeviceSetLimit(unsigned Limit, size_t Value) {
  return answer(Limit < Limits.size() ? &Limits[Limit] : nullptr, Value);
}

hipError_t hipMemGetInfo(size_t *Free, size_t *Total) {
  return answer(Free, deviceBytes()) == hipSuccess ? answer(Total, deviceBytes())
                                                   : hipErrorInvalidValue;
}

hipError_t hipGetDeviceProperties(char *To, int Device) { return describeDevice(To, Device, Hip5); }
GRIDFOLD_ALSO(hipGetDeviceProperties) hipGetDevicePropertiesR0000;
hipError_t hipGetDevicePropertiesR0600(char *To, int Device) {
  return describeDevice(To, Device, Hip6);
}

hipError_t hipDeviceGetAttribute(uint32_t *Value, int Attribute, int Device) {
  for (const Property &P : properties())
    if (P.Attribute == Attribute && Device == 0)
      return answer(Value, P.Value);
  if (Device != 0 || Attribute < 0 || Attribute >= EndOfAttributes)
    return setLastError(Device != 0 ? hipErrorInvalidDevice : hipErrorInvalidValue);
  // Any other is 0, as it is among the properties.
  return answer(Value, Attribute == HostNativeAtomics ? 1 : 0);
}

hipError_t hipFuncSetAttribute(const void *Handle) {
  return require(runtime()->Kernels.contains(Handle), hipErrorInvalidDeviceFunction);
}
GRIDFOLD_ALSO(hipFuncSetAttribute) hipFuncSetCacheConfig, hipFuncSetSharedMemConfig;

hipError_t hipFuncGetAttributes(FunctionAttributes *To, const void *Handle) {
  return withFigures(Handle, [&](const KernelFigures &K) {
    return answer(
        To, {0, 0, 0, K.ScratchBytes, static_cast<int>(Processor::of(K).MaxGroupLds - K.LdsBytes),
             static_cast<int>(K.MaxBlockSize), static_cast<int>(K.Vgprs), 0, 0, K.LdsBytes});
  });
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int *Blocks, const void *Handle,
                                                        int BlockSize, size_t DynamicLds) {
  return withFigures(Handle, [&](const KernelFigures &K) {
    return BlockSize > 0 ? answer(Blocks, residentBlocks(K, BlockSize, DynamicLds))
                         : require(false);
  });
}
GRIDFOLD_ALSO(hipOccupancyMaxActiveBlocksPerMultiprocessor)
hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags;

hipError_t hipOccupancyMaxPotentialBlockSize(int *Blocks, int *BlockSize, const void *Handle,
                                             size_t DynamicLds, int Limit) {
  return withFigures(Handle, [&](const KernelFigures &K) {
    const int Size = std::min<int>(Limit > 0 ? Limit : INT_MAX, static_cast<int>(K.MaxBlockSize));
    return answer(BlockSize, Size) == hipSuccess
               ? answer(Blocks,
                        static_cast<int>(computeUnits()) * residentBlocks(K, Size, DynamicLds))
               : hipErrorInvalidValue;
  });
}

hipError_t hipOccupancyAvailableDynamicSMemPerBlock(size_t *Bytes, const void *Handle, int Blocks,
                                                    int BlockSize) {
  return withFigures(Handle, [&](const KernelFigures &K) {
    if (Blocks <= 0 || BlockSize <= 0 || residentBlocks(K, BlockSize, 0) < Blocks)
      return require(false);
    const Processor Gpu = Processor::of(K);
    return answer(Bytes, std::min(Gpu.MaxGroupLds, Gpu.LdsBytes / Blocks) - K.LdsBytes);
  });
}
}
// NOLINTEND(readability-identifier-naming)
