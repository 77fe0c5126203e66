/// \file
/// Registration, launches and errors.

#include "Runtime.h"

#include "gridfold/Emulator/DeviceMemory.h"
#include "gridfold/Launch/LaunchBounds.h"

using namespace llvm;
using namespace gridfold;

namespace {

struct Configuration {
  dim3 Grid;
  dim3 Block;
  size_t SharedBytes;
  hipStream_t Stream;
};

thread_local std::vector<Configuration> Pushed;
thread_local hipError_t LastError = hipSuccess;
thread_local hipError_t LastResult = hipSuccess;

/// What clang passes to __hipRegisterFatBinary.
struct FatBinaryWrapper {
  uint32_t Magic;
  uint32_t Version;
  const char *Binary;
};

std::optional<Dispatch> dispatchOf(dim3 Grid, dim3 Block) {
  Dispatch Launch;
  Launch.Block = {Block.x, Block.y, Block.z};
  const Dim3<uint64_t> Groups{Grid.x, Grid.y, Grid.z};
  for (unsigned D = 0; D < NumDims; ++D) {
    const uint64_t Items = Groups[D] * Launch.Block[D];
    if (Items == 0 || Items > MaxU32)
      return std::nullopt;
    Launch.Grid[D] = Items;
  }

  return volume(Launch.Block) <= MaxFlatSize ? std::optional(Launch) : std::nullopt;
}

} // namespace

Runtime::Lock gridfold::runtime() {
  // Registration may run before this library's constructors, and a launch after its destructors.
  static Runtime *const Only = [] {
    std::atexit([] {
      if (const auto State = runtime(); State->Judge)
        State->Judge->save();
    });
    return new Runtime;
  }();
  return {std::unique_lock(Only->Mutex), Only};
}

hipError_t gridfold::setLastError(hipError_t Error) {
  static const bool IsSticky = StringRef(std::getenv("GRIDFOLD_RUNTIME_ERRORS")) == "sticky";
  if (Error != hipSuccess || !IsSticky)
    LastError = Error;
  return LastResult = Error;
}

// NOLINTBEGIN(readability-identifier-naming): these are HIP's names.
extern "C" {

DeviceUnit *__hipRegisterFatBinary(const FatBinaryWrapper *Wrapper) {
  auto *Unit = new DeviceUnit;
  Unit->Number = runtime()->Modules++;
  if (std::strncmp(Wrapper->Binary, UnitMarker.data(), UnitMarker.size()) == 0)
    Unit->Built = std::strtoul(Wrapper->Binary + UnitMarker.size(), nullptr, 10);
  return Unit;
}

void __hipUnregisterFatBinary(DeviceUnit *) {}

void __hipRegisterFunction(DeviceUnit *Unit, const void *Handle, const char *Name) {
  if (runtime()->Records)
    std::printf("register %s\n", Name);
  runtime()->Kernels.emplace(Handle, Symbol{Name, Unit});
}

void __hipRegisterVar(DeviceUnit *Unit, const void *Shadow, const char *Name, const char *, int,
                      size_t Size) {
  runtime()->Variables.emplace(Shadow, Symbol{Name, Unit, Size});
}

/// `gridfold verify` links a call of this in place of each function that is missing here.
void gridfoldUnknownCall(const char *Name) {
  if (const auto State = runtime(); State->Judge)
    State->Judge->giveUp(Twine("the program calls ") + Name +
                         ", which the CPU runtime does not have");
  std::fprintf(stderr, "gridfold: the CPU runtime does not have %s\n", Name);
  std::abort();
}

/// Host and device both reach a managed variable through a pointer of its name.
void __hipRegisterManagedVar(DeviceUnit *Unit, void **Pointer, const void *Initial,
                             const char *Name, size_t Size) {
  const auto State = runtime();
  *Pointer = std::memcpy(DeviceMemory::get().allocate(Size), Initial, Size);
  Unit->Globals[Name] = std::memcpy(DeviceMemory::get().allocate(sizeof(void *)),
                                    static_cast<void *>(Pointer), sizeof(void *));
}

// The new offload driver's start-up code names these whether or not it calls them.
void __hipRegisterSurface() { gridfoldUnknownCall("__hipRegisterSurface"); }
void __hipRegisterTexture() { gridfoldUnknownCall("__hipRegisterTexture"); }

hipError_t __hipPushCallConfiguration(dim3 Grid, dim3 Block, size_t SharedBytes,
                                      hipStream_t Stream) {
  Pushed.push_back({Grid, Block, SharedBytes, Stream});
  return succeed();
}

hipError_t __hipPopCallConfiguration(dim3 *Grid, dim3 *Block, size_t *SharedBytes,
                                     hipStream_t *Stream) {
  if (Pushed.empty())
    return setLastError(hipErrorMissingConfiguration);
  const Configuration &Top = Pushed.back();
  std::tie(*Grid, *Block, *SharedBytes, *Stream) =
      std::tie(Top.Grid, Top.Block, Top.SharedBytes, Top.Stream);
  Pushed.pop_back();
  return succeed();
}

hipError_t hipLaunchKernel(const void *Handle, dim3 Grid, dim3 Block, void **Arguments,
                           size_t SharedBytes, hipStream_t Stream) {
  const auto State = runtime();
  const auto Found = State->Kernels.find(Handle);
  if (Found == State->Kernels.end())
    return setLastError(hipErrorInvalidDeviceFunction);
  const Symbol &Kernel = Found->second;
  if (State->Records)
    std::printf("launch %s module=%u grid=%u,%u,%u block=%u,%u,%u\n", Kernel.Name.c_str(),
                Kernel.Unit->Number, Grid.x, Grid.y, Grid.z, Block.x, Block.y, Block.z);
  if (!isStream(Stream))
    return setLastError(hipErrorInvalidValue);
  std::optional<Dispatch> Launch = dispatchOf(Grid, Block);
  if (!Launch)
    return setLastError(hipErrorInvalidConfiguration);
  Launch->Arguments = Arguments;
  Launch->DynamicLds = SharedBytes;
  if (State->Judge && State->Capturing.contains(Stream))
    State->Judge->giveUp("the program captures a graph, which the CPU runtime cannot run");
  if (State->Judge)
    State->Judge->launch(*Kernel.Unit, Kernel.Name, *Launch);
  return succeed();
}

hipError_t hipLaunchKernel_spt(const void *Handle, dim3 Grid, dim3 Block, void **Arguments,
                               size_t SharedBytes, hipStream_t Stream) {
  return hipLaunchKernel(Handle, Grid, Block, Arguments, SharedBytes,
                         Stream ? Stream : hipStreamPerThread);
}

hipError_t hipFuncSetAttribute(const void *Handle, hipFuncAttribute, int) {
  return require(runtime()->Kernels.contains(Handle), hipErrorInvalidDeviceFunction);
}

/// The figures are those of a kernel that needs nothing, as no back end has run.
hipError_t hipFuncGetAttributes(hipFuncAttributes *Attributes, const void *Handle) {
  if (!runtime()->Kernels.contains(Handle))
    return setLastError(hipErrorInvalidDeviceFunction);
  hipFuncAttributes Figures{};
  Figures.maxThreadsPerBlock = MaxFlatSize;
  return answer(Attributes, Figures);
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int *Blocks, const void *, int BlockSize,
                                                        size_t) {
  return BlockSize > 0 ? answer(Blocks, std::max(static_cast<int>(MaxFlatSize) / BlockSize, 1))
                       : setLastError(hipErrorInvalidValue);
}

hipError_t hipFuncSetCacheConfig(const void *Handle, hipFuncCache_t) {
  return require(runtime()->Kernels.contains(Handle), hipErrorInvalidDeviceFunction);
}

hipError_t hipPeekAtLastError() { return setLastError(LastError); }
hipError_t hipExtGetLastError() { return std::exchange(LastResult, hipSuccess); }
hipError_t hipGetLastError() { return std::exchange(LastError, hipSuccess); }

const char *hipGetErrorName(hipError_t Error) {
  switch (Error) {
  case hipSuccess:
    return "hipSuccess";
  case hipErrorInvalidValue:
    return "hipErrorInvalidValue";
  case hipErrorOutOfMemory:
    return "hipErrorOutOfMemory";
  case hipErrorInvalidConfiguration:
    return "hipErrorInvalidConfiguration";
  case hipErrorInvalidSymbol:
    return "hipErrorInvalidSymbol";
  case hipErrorInvalidDevice:
    return "hipErrorInvalidDevice";
  case hipErrorInvalidDeviceFunction:
    return "hipErrorInvalidDeviceFunction";
  case hipErrorInvalidHandle:
    return "hipErrorInvalidHandle";
  default:
    return "hipErrorUnknown";
  }
}
const char *hipGetErrorString(hipError_t Error) { return hipGetErrorName(Error); }
}
// NOLINTEND(readability-identifier-naming)
