/// \file
/// Allocations, copies and device globals. Whatever a kernel may reach is in DeviceMemory.

#include "Runtime.h"
#include "gridfold/Emulator/DeviceMemory.h"

using namespace gridfold;

/// Null unless the variable has \p Bytes bytes at \p Offset.
static char *addressIn(const void *Shadow, size_t Offset, size_t Bytes) {
  const auto State = runtime();
  const auto Found = State->Variables.find(Shadow);
  if (Found == State->Variables.end() || Offset > Found->second.Size ||
      Bytes > Found->second.Size - Offset)
    return nullptr;
  const auto &[Name, Unit, Size] = Found->second;
  if (State->Judge)
    State->Judge->load(*Unit);
  void *&Address = Unit->Globals[Name];
  if (!Address)
    Address = DeviceMemory::get().allocate(Size);
  return static_cast<char *>(Address) + Offset;
}

namespace {

template <typename T> hipError_t fill(T *To, T Value, size_t Count) {
  const auto State = runtime();
  std::fill_n(To, To ? Count : 0, Value);
  return require(To || Count == 0);
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): these are HIP's names.
extern "C" {

hipError_t hipMalloc(void **Address, size_t Bytes) {
  const auto State = runtime();
  void *New =
      Bytes == 0 ? nullptr : DeviceMemory::get().allocate(Bytes, __builtin_return_address(0));
  return New || Bytes == 0 ? answer(Address, New) : setLastError(hipErrorOutOfMemory);
}
GRIDFOLD_ALSO(hipMalloc)
hipMallocAsync, hipMallocManaged, hipExtMallocWithFlags, hipHostMalloc, hipHostAlloc, hipMallocHost;

hipError_t hipMallocPitch(void **Address, size_t *Pitch, size_t Width, size_t Height) {
  const size_t Padded = llvm::alignTo(Width, 256);
  return answer(Pitch, Padded) == hipSuccess ? hipMalloc(Address, Padded * Height)
                                             : hipErrorInvalidValue;
}
GRIDFOLD_ALSO(hipMallocPitch) hipMemAllocPitch;

hipError_t hipMalloc3D(PitchedPointer *New, Extent Size) {
  PitchedPointer Made{nullptr, 0, Size[0], Size[1]};
  const hipError_t Status = hipMallocPitch(reinterpret_cast<void **>(&Made.Address), &Made.Pitch,
                                           Size[0], Size[1] * Size[2]);
  return Status == hipSuccess ? answer(New, Made) : Status;
}

hipError_t hipHostRegister(void *Address, size_t Bytes) {
  const auto State = runtime();
  if (!Address || Bytes == 0)
    return require(false);
  return require(DeviceMemory::get().adopt(Address, Bytes), hipErrorHostMemoryAlreadyRegistered);
}
hipError_t hipHostUnregister(void *Address) {
  const auto State = runtime();
  return require(DeviceMemory::get().drop(Address), hipErrorHostMemoryNotRegistered);
}
hipError_t hipHostGetDevicePointer(void **Device, void *Host) { return answer(Device, Host); }

hipError_t hipFree(void *Address) {
  const auto State = runtime();
  return require(!Address || DeviceMemory::get().release(Address));
}
GRIDFOLD_ALSO(hipFree) hipHostFree, hipFreeHost;

hipError_t hipMemcpy(void *To, const void *From, size_t Bytes) {
  const auto State = runtime();
  if (To && From)
    std::memmove(To, From, Bytes);
  return require((To && From) || Bytes == 0);
}
GRIDFOLD_ALSO(hipMemcpy)
hipMemcpy_spt, hipMemcpyWithStream, hipMemcpyHtoD, hipMemcpyDtoH, hipMemcpyDtoD;

hipError_t hipMemcpy2D(char *To, size_t ToPitch, const char *From, size_t FromPitch, size_t Width,
                       size_t Height) {
  hipError_t Status = require(To && From && Width <= std::min(ToPitch, FromPitch));
  for (size_t Row = 0; Row < Height && Status == hipSuccess; ++Row)
    Status = hipMemcpy(To + Row * ToPitch, From + Row * FromPitch, Width);
  return Status;
}
GRIDFOLD_ALSO(hipMemcpy2D) hipMemcpy2D_spt;

hipError_t hipMemcpy3D(const Copy3D *Copy) {
  hipError_t Status = require(Copy && !Copy->From.Array && !Copy->To.Array);
  for (size_t Slice = 0; Status == hipSuccess && Slice < Copy->Size[2]; ++Slice) {
    const auto &[From, To, Size] = *Copy;
    Status = hipMemcpy2D(To.Memory.at(To.Place, Slice), To.Memory.Pitch,
                         From.Memory.at(From.Place, Slice), From.Memory.Pitch, Size[0], Size[1]);
  }
  return Status;
}
GRIDFOLD_ALSO(hipMemcpy3D) hipMemcpy3D_spt;

hipError_t hipMemcpyPeer(void *To, int, const void *From, int, size_t Bytes) {
  return hipMemcpy(To, From, Bytes);
}

/// There is one memory, so there is nowhere to move anything to.
hipError_t hipMemAdvise(const void *At) { return require(At != nullptr); }
GRIDFOLD_ALSO(hipMemAdvise) hipMemAdvise_v2, hipMemPrefetchAsync, hipMemPrefetchAsync_v2;

hipError_t hipMemset2D(char *To, size_t Pitch, int Value, size_t Width, size_t Height) {
  const auto State = runtime();
  for (size_t Row = 0; To && Row < Height && Width <= Pitch; ++Row)
    std::memset(To + Row * Pitch, Value, Width);
  return require((To && Width <= Pitch) || Width == 0);
}
GRIDFOLD_ALSO(hipMemset2D) hipMemset2D_spt;
hipError_t hipMemset(char *To, int Value, size_t Bytes) {
  return hipMemset2D(To, Bytes, Value, Bytes, 1);
}
GRIDFOLD_ALSO(hipMemset) hipMemset_spt, hipMemsetD8;
hipError_t hipMemsetD16(uint16_t *To, uint16_t Value, size_t Count) {
  return fill(To, Value, Count);
}
hipError_t hipMemsetD32(int *To, int Value, size_t Count) { return fill(To, Value, Count); }

hipError_t hipMemset3D(PitchedPointer To, int Value, Extent Size) {
  hipError_t Status = require(true);
  for (size_t Slice = 0; Status == hipSuccess && Slice < Size[2]; ++Slice)
    Status = hipMemset2D(To.at({}, Slice), To.Pitch, Value, Size[0], Size[1]);
  return Status;
}
GRIDFOLD_ALSO(hipMemset3D) hipMemset3D_spt;

hipError_t hipGetSymbolAddress(void **Address, const void *Shadow) {
  char *Found = addressIn(Shadow, 0, 0);
  return Found ? answer(Address, Found) : setLastError(hipErrorInvalidSymbol);
}

hipError_t hipGetSymbolSize(size_t *Size, const void *Shadow) {
  const auto State = runtime();
  return State->Variables.contains(Shadow) ? answer(Size, State->Variables[Shadow].Size)
                                           : setLastError(hipErrorInvalidSymbol);
}

hipError_t hipMemcpyToSymbol(const void *Shadow, const void *From, size_t Bytes, size_t Offset) {
  char *To = addressIn(Shadow, Offset, Bytes);
  return To ? hipMemcpy(To, From, Bytes) : setLastError(hipErrorInvalidSymbol);
}
GRIDFOLD_ALSO(hipMemcpyToSymbol) hipMemcpyToSymbol_spt;

hipError_t hipMemcpyFromSymbol(void *To, const void *Shadow, size_t Bytes, size_t Offset) {
  const char *From = addressIn(Shadow, Offset, Bytes);
  return From ? hipMemcpy(To, From, Bytes) : setLastError(hipErrorInvalidSymbol);
}
GRIDFOLD_ALSO(hipMemcpyFromSymbol) hipMemcpyFromSymbol_spt;

/// A graph may be launched again, and so keeps what it frees.
hipError_t hipFreeAsync(void *Address, hipStream_t Stream) {
  return runtime()->Capturing.contains(Stream) ? require(true) : hipFree(Address);
}

/// Defines a function that takes these parameters and a stream, and its twin for per-thread
/// streams.
#define GRIDFOLD_ASYNC(Name, Kind, Call, ...)                                                      \
  hipError_t Name(__VA_ARGS__, hipStream_t Stream) {                                               \
    return enqueue(Stream, {Node::Kind, [=] { return Call; }});                                    \
  }                                                                                                \
  hipError_t Name##_spt(__VA_ARGS__, hipStream_t Stream) {                                         \
    return enqueue(perThread(Stream), {Node::Kind, [=] { return Call; }});                         \
  }
GRIDFOLD_ASYNC(hipMemcpyAsync, Memcpy, hipMemcpy(To, From, N), void *To, void *From, size_t N, int)
GRIDFOLD_ASYNC(hipMemcpyHtoDAsync, Memcpy, hipMemcpy(To, From, N), void *To, void *From, size_t N)
GRIDFOLD_ALSO(hipMemcpyHtoDAsync) hipMemcpyDtoHAsync, hipMemcpyDtoDAsync;
GRIDFOLD_ASYNC(hipMemcpyPeerAsync, Memcpy, hipMemcpy(To, From, N), void *To, int, void *From, int,
               size_t N)
GRIDFOLD_ASYNC(hipMemcpy2DAsync, Memcpy, hipMemcpy2D(To, ToPitch, From, FromPitch, Width, Height),
               char *To, size_t ToPitch, char *From, size_t FromPitch, size_t Width, size_t Height,
               int)
GRIDFOLD_ASYNC(hipMemcpyToSymbolAsync, Memcpy, hipMemcpyToSymbol(To, From, N, Offset), void *To,
               void *From, size_t N, size_t Offset, int)
GRIDFOLD_ASYNC(hipMemcpyFromSymbolAsync, Memcpy, hipMemcpyFromSymbol(To, From, N, Offset), void *To,
               void *From, size_t N, size_t Offset, int)
GRIDFOLD_ASYNC(hipMemsetAsync, Memset, hipMemset(To, Value, N), char *To, int Value, size_t N)
GRIDFOLD_ALSO(hipMemsetAsync) hipMemsetD8Async;
GRIDFOLD_ASYNC(hipMemsetD16Async, Memset, fill(To, Value, N), uint16_t *To, uint16_t Value,
               size_t N)
GRIDFOLD_ASYNC(hipMemsetD32Async, Memset, fill(To, Value, N), int *To, int Value, size_t N)
GRIDFOLD_ASYNC(hipMemset2DAsync, Memset, hipMemset2D(To, Pitch, Value, Width, Height), char *To,
               size_t Pitch, int Value, size_t Width, size_t Height)
GRIDFOLD_ASYNC(hipMemset3DAsync, Memset, hipMemset3D(To, Value, Size), PitchedPointer To, int Value,
               Extent Size)
hipError_t hipMemcpy3DAsync(const Copy3D *Copy, hipStream_t Stream) {
  return Copy ? enqueue(Stream, {Node::Memcpy, [C = *Copy] { return copy3D(C); }}) : require(false);
}
hipError_t hipMemcpy3DAsync_spt(const Copy3D *Copy, hipStream_t Stream) {
  return hipMemcpy3DAsync(Copy, perThread(Stream));
}
}
// NOLINTEND(readability-identifier-naming)

hipError_t gridfold::copy3D(const Copy3D &Copy) { return hipMemcpy3D(&Copy); }
