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

// NOLINTBEGIN(readability-identifier-naming): these are HIP's names.
extern "C" {

hipError_t hipMalloc(void **Address, size_t Bytes) {
  const auto State = runtime();
  void *New = Bytes == 0 ? nullptr : DeviceMemory::get().allocate(Bytes);
  return New || Bytes == 0 ? answer(Address, New) : setLastError(hipErrorOutOfMemory);
}
GRIDFOLD_ALSO(hipMalloc)
hipMallocAsync, hipMallocManaged, hipExtMallocWithFlags, hipHostMalloc, hipHostAlloc, hipMallocHost;

hipError_t hipMallocPitch(void **Address, size_t *Pitch, size_t Width, size_t Height) {
  const size_t Padded = llvm::alignTo(Width, 256);
  return answer(Pitch, Padded) == hipSuccess ? hipMalloc(Address, Padded * Height)
                                             : hipErrorInvalidValue;
}
hipError_t hipHostGetDevicePointer(void **Device, void *Host) { return answer(Device, Host); }

hipError_t hipFree(void *Address) {
  const auto State = runtime();
  return require(!Address || DeviceMemory::get().release(Address));
}
GRIDFOLD_ALSO(hipFree) hipFreeAsync, hipHostFree, hipFreeHost;

hipError_t hipMemcpy(void *To, const void *From, size_t Bytes) {
  const auto State = runtime();
  if (To && From)
    std::memmove(To, From, Bytes);
  return require((To && From) || Bytes == 0);
}
GRIDFOLD_ALSO(hipMemcpy)
hipMemcpy_spt, hipMemcpyAsync, hipMemcpyAsync_spt, hipMemcpyWithStream, hipMemcpyHtoD,
    hipMemcpyDtoH, hipMemcpyDtoD, hipMemcpyHtoDAsync, hipMemcpyDtoHAsync, hipMemcpyDtoDAsync;

hipError_t hipMemcpy2D(char *To, size_t ToPitch, const char *From, size_t FromPitch, size_t Width,
                       size_t Height) {
  hipError_t Status = require(To && From && Width <= std::min(ToPitch, FromPitch));
  for (size_t Row = 0; Row < Height && Status == hipSuccess; ++Row)
    Status = hipMemcpy(To + Row * ToPitch, From + Row * FromPitch, Width);
  return Status;
}
GRIDFOLD_ALSO(hipMemcpy2D) hipMemcpy2D_spt, hipMemcpy2DAsync, hipMemcpy2DAsync_spt;

/// There is one memory, so there is nowhere to move anything to.
hipError_t hipMemAdvise(const void *At) { return require(At != nullptr); }
GRIDFOLD_ALSO(hipMemAdvise) hipMemAdvise_v2, hipMemPrefetchAsync, hipMemPrefetchAsync_v2;

hipError_t hipMemset2D(char *To, size_t Pitch, int Value, size_t Width, size_t Height) {
  const auto State = runtime();
  for (size_t Row = 0; To && Row < Height && Width <= Pitch; ++Row)
    std::memset(To + Row * Pitch, Value, Width);
  return require((To && Width <= Pitch) || Width == 0);
}
GRIDFOLD_ALSO(hipMemset2D) hipMemset2D_spt, hipMemset2DAsync, hipMemset2DAsync_spt;
hipError_t hipMemset(char *To, int Value, size_t Bytes) {
  return hipMemset2D(To, Bytes, Value, Bytes, 1);
}
GRIDFOLD_ALSO(hipMemset) hipMemset_spt, hipMemsetAsync, hipMemsetAsync_spt;

hipError_t hipGetSymbolAddress(void **Address, const void *Shadow) {
  char *Found = addressIn(Shadow, 0, 0);
  return Found ? answer(Address, Found) : setLastError(hipErrorInvalidSymbol);
}

hipError_t hipMemcpyToSymbol(const void *Shadow, const void *From, size_t Bytes, size_t Offset) {
  char *To = addressIn(Shadow, Offset, Bytes);
  return To ? hipMemcpy(To, From, Bytes) : setLastError(hipErrorInvalidSymbol);
}
GRIDFOLD_ALSO(hipMemcpyToSymbol)
hipMemcpyToSymbol_spt, hipMemcpyToSymbolAsync, hipMemcpyToSymbolAsync_spt;

hipError_t hipMemcpyFromSymbol(void *To, const void *Shadow, size_t Bytes, size_t Offset) {
  const char *From = addressIn(Shadow, Offset, Bytes);
  return From ? hipMemcpy(To, From, Bytes) : setLastError(hipErrorInvalidSymbol);
}
GRIDFOLD_ALSO(hipMemcpyFromSymbol)
hipMemcpyFromSymbol_spt, hipMemcpyFromSymbolAsync, hipMemcpyFromSymbolAsync_spt;
}
// NOLINTEND(readability-identifier-naming)
