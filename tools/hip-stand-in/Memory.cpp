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

extern "C" {

hipError_t hipMalloc(void **Address, size_t Bytes) {
  const auto State = runtime();
  void *New = Bytes == 0 ? nullptr : DeviceMemory::get().allocate(Bytes);
  return New || Bytes == 0 ? answer(Address, New) : setLastError(hipErrorOutOfMemory);
}
hipError_t hipHostMalloc(void **Address, size_t Bytes, unsigned) {
  return hipMalloc(Address, Bytes);
}
hipError_t hipMallocHost(void **Address, size_t Bytes) { return hipMalloc(Address, Bytes); }
hipError_t hipMallocManaged(void **Address, size_t Bytes, unsigned) {
  return hipMalloc(Address, Bytes);
}
hipError_t hipMallocPitch(void **Address, size_t *Pitch, size_t Width, size_t Height) {
  const size_t Padded = llvm::alignTo(Width, 256);
  return answer(Pitch, Padded) == hipSuccess ? hipMalloc(Address, Padded * Height)
                                             : hipErrorInvalidValue;
}
hipError_t hipHostGetDevicePointer(void **Device, void *Host, unsigned) {
  return answer(Device, Host);
}

hipError_t hipFree(void *Address) {
  const auto State = runtime();
  return require(!Address || DeviceMemory::get().release(Address));
}
hipError_t hipHostFree(void *Address) { return hipFree(Address); }
hipError_t hipFreeHost(void *Address) { return hipFree(Address); }

hipError_t hipMemcpy(void *To, const void *From, size_t Bytes, hipMemcpyKind) {
  const auto State = runtime();
  if (To && From)
    std::memmove(To, From, Bytes);
  return require((To && From) || Bytes == 0);
}
hipError_t hipMemcpyAsync(void *To, const void *From, size_t Bytes, hipMemcpyKind Kind,
                          hipStream_t) {
  return hipMemcpy(To, From, Bytes, Kind);
}
hipError_t hipMemcpyWithStream(void *To, const void *From, size_t Bytes, hipMemcpyKind Kind,
                               hipStream_t) {
  return hipMemcpy(To, From, Bytes, Kind);
}
hipError_t hipMemcpyHtoD(void *To, void *From, size_t Bytes) {
  return hipMemcpy(To, From, Bytes, hipMemcpyDefault);
}
hipError_t hipMemcpyDtoH(void *To, void *From, size_t Bytes) {
  return hipMemcpy(To, From, Bytes, hipMemcpyDefault);
}
hipError_t hipMemcpyDtoD(void *To, void *From, size_t Bytes) {
  return hipMemcpy(To, From, Bytes, hipMemcpyDefault);
}

hipError_t hipMemcpy2D(void *To, size_t ToPitch, const void *From, size_t FromPitch, size_t Width,
                       size_t Height, hipMemcpyKind Kind) {
  hipError_t Status = require(To && From && Width <= std::min(ToPitch, FromPitch));
  for (size_t Row = 0; Row < Height && Status == hipSuccess; ++Row)
    Status = hipMemcpy(static_cast<char *>(To) + Row * ToPitch,
                       static_cast<const char *>(From) + Row * FromPitch, Width, Kind);
  return Status;
}

hipError_t hipMemcpy2DAsync(void *To, size_t ToPitch, const void *From, size_t FromPitch,
                            size_t Width, size_t Height, hipMemcpyKind Kind, hipStream_t) {
  return hipMemcpy2D(To, ToPitch, From, FromPitch, Width, Height, Kind);
}

// There is one memory, so there is nowhere to move anything to.
hipError_t hipMemPrefetchAsync(const void *At, size_t, int, hipStream_t) {
  return require(At != nullptr);
}
hipError_t hipMemAdvise(const void *At, size_t, hipMemoryAdvise, int) {
  return require(At != nullptr);
}

hipError_t hipMemset(void *To, int Value, size_t Bytes) {
  const auto State = runtime();
  if (To)
    std::memset(To, Value, Bytes);
  return require(To || Bytes == 0);
}
hipError_t hipMemsetAsync(void *To, int Value, size_t Bytes, hipStream_t) {
  return hipMemset(To, Value, Bytes);
}

hipError_t hipGetSymbolAddress(void **Address, const void *Shadow) {
  char *Found = addressIn(Shadow, 0, 0);
  return Found ? answer(Address, Found) : setLastError(hipErrorInvalidSymbol);
}
hipError_t hipMemcpyToSymbol(const void *Shadow, const void *From, size_t Bytes, size_t Offset,
                             hipMemcpyKind Kind) {
  char *To = addressIn(Shadow, Offset, Bytes);
  return To ? hipMemcpy(To, From, Bytes, Kind) : setLastError(hipErrorInvalidSymbol);
}
hipError_t hipMemcpyFromSymbol(void *To, const void *Shadow, size_t Bytes, size_t Offset,
                               hipMemcpyKind Kind) {
  const char *From = addressIn(Shadow, Offset, Bytes);
  return From ? hipMemcpy(To, From, Bytes, Kind) : setLastError(hipErrorInvalidSymbol);
}
hipError_t hipMemcpyToSymbolAsync(const void *Shadow, const void *From, size_t Bytes, size_t Offset,
                                  hipMemcpyKind Kind, hipStream_t) {
  return hipMemcpyToSymbol(Shadow, From, Bytes, Offset, Kind);
}
hipError_t hipMemcpyFromSymbolAsync(void *To, const void *Shadow, size_t Bytes, size_t Offset,
                                    hipMemcpyKind Kind, hipStream_t) {
  return hipMemcpyFromSymbol(To, Shadow, Bytes, Offset, Kind);
}
}
