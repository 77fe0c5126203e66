/// \file
/// The runtime's state: what the program has registered, and each thread's last error.

#include "Runtime.h"
#include "gridfold/Emulator/DeviceMemory.h"
#include "gridfold/Launch/KernelNames.h"

using namespace llvm;
using namespace gridfold;

static thread_local hipError_t LastError = hipSuccess;
static thread_local hipError_t LastResult = hipSuccess;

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

const Symbol *Runtime::kernel(const void *Handle) {
  const auto Found = Kernels.find(Handle);
  if (Found == Kernels.end())
    return nullptr;
  Found->second.Unit->readFigures(Judge ? &Judge->Settings : nullptr);
  return &Found->second;
}

const Symbol *Runtime::originalOf(const Symbol &Picked) {
  return kernel(Picked.Unit->Handles.lookup(StringRef(Picked.Name).split(VariantMarker).first));
}

hipError_t gridfold::setLastError(hipError_t Error) {
  static const bool IsSticky = StringRef(std::getenv("GRIDFOLD_RUNTIME_ERRORS")) == "sticky";
  if (Error != hipSuccess || !IsSticky)
    LastError = Error;
  return LastResult = Error;
}

// NOLINTBEGIN(readability-identifier-naming): these are HIP's names.
extern "C" {

/// The bundle's address follows a magic number and a version, of 32 bits each.
DeviceUnit *__hipRegisterFatBinary(const char *const *Wrapper) {
  return new DeviceUnit{runtime()->Modules++, Wrapper[1]};
}

/// A library that is loaded later may have the same addresses.
void __hipUnregisterFatBinary(const DeviceUnit *Unit) {
  const auto State = runtime();
  for (auto *Symbols : {&State->Kernels, &State->Variables})
    std::erase_if(*Symbols, [&](const auto &Entry) { return Entry.second.Unit == Unit; });
}

void __hipRegisterFunction(DeviceUnit *Unit, const void *Handle, const char *Name) {
  const auto State = runtime();
  if (State->Records)
    std::printf("register %s\n", Name);
  if (State->Judge)
    State->Judge->noteKernel(*Unit, Name);
  Unit->Handles[Name] = Handle;
  State->Kernels.emplace(Handle, Symbol{Name, Unit});
}

const char *hipKernelNameRefByPtr(const void *Handle) {
  const auto State = runtime();
  const auto Found = State->Kernels.find(Handle);
  return Found == State->Kernels.end() ? nullptr : Found->second.Name.c_str();
}

void __hipRegisterVar(DeviceUnit *Unit, const void *Shadow, const char *Name, const char *, int,
                      size_t Size) {
  runtime()->Variables.emplace(Shadow, Symbol{Name, Unit, Size});
}

/// Host and device both reach a managed variable through a pointer of its name.
void __hipRegisterManagedVar(DeviceUnit *Unit, void **Pointer, const void *Initial,
                             const char *Name, size_t Size) {
  const auto State = runtime();
  *Pointer = std::memcpy(DeviceMemory::get().allocate(Size), Initial, Size);
  Unit->Globals[Name] = std::memcpy(DeviceMemory::get().allocate(sizeof(void *)),
                                    static_cast<void *>(Pointer), sizeof(void *));
}

/// `gridfold verify` has this called in place of each function that is missing here.
void gridfoldUnknownCall(const char *Name) {
  if (const auto State = runtime(); State->Judge)
    State->Judge->giveUp(Twine("the program calls ") + Name +
                         ", which the CPU runtime does not have");
  std::fprintf(stderr, "gridfold: the CPU runtime does not have %s\n", Name);
  std::abort();
}

// The new offload driver's start-up code names these whether or not it calls them.
void __hipRegisterSurface() { gridfoldUnknownCall("__hipRegisterSurface"); }
void __hipRegisterTexture() { gridfoldUnknownCall("__hipRegisterTexture"); }

hipError_t hipPeekAtLastError() { return setLastError(LastError); }
hipError_t hipExtGetLastError() { return std::exchange(LastResult, hipSuccess); }
hipError_t hipGetLastError() { return std::exchange(LastError, hipSuccess); }

const char *hipGetErrorName(hipError_t Error) {
#define GRIDFOLD_NAME(Name, Number) Error == (Number) ? #Name:
  return GRIDFOLD_HIP_STATUSES(GRIDFOLD_NAME) "hipErrorUnknown";
}
GRIDFOLD_ALSO(hipGetErrorName) hipGetErrorString;
}
// NOLINTEND(readability-identifier-naming)
