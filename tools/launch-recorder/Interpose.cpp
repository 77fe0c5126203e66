/// \file
/// The library that `gridfold record` preloads. It stands in front of HIP's registration and launch
/// functions, and needs neither LLVM nor HIP's library. Its symbols have no version, so they
/// satisfy references to any.
#include "Table.h"
#include "hip-stand-in/HipAbi.h"

#include <algorithm>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <mutex>
#include <string>
#include <sys/mman.h>
#include <unistd.h>
#include <unordered_map>
#include <utility>

using namespace gridfold::recording;

namespace {

struct Registered {
  std::string Name;
  std::string Path;
  bool WasLookedUp = false;
  Kernel *Slot = nullptr;
};

Table *mapTable() {
  const char *Path = std::getenv(TableVariable);
  const int FD = Path ? open(Path, O_RDWR | O_CLOEXEC) : -1;
  if (FD < 0)
    return nullptr;
  // A process that outlives the recording may find another file under that name.
  void *Memory = lseek(FD, 0, SEEK_END) == sizeof(Table)
                     ? mmap(nullptr, sizeof(Table), PROT_READ | PROT_WRITE, MAP_SHARED, FD, 0)
                     : MAP_FAILED;
  close(FD);
  return Memory == MAP_FAILED ? nullptr : static_cast<Table *>(Memory);
}

struct Process {
  std::mutex Lock;
  std::unordered_map<const void *, Registered> Kernels;
  Table *Shared = mapTable();
};

// Registration may run before this library's constructors, and a launch after its destructors.
Process &process() {
  static Process *const Only = [] {
    auto Unlock = [] { process().Lock.unlock(); };
    pthread_atfork([] { process().Lock.lock(); }, Unlock, Unlock);
    return new Process;
  }();
  return *Only;
}

std::string fileOf(const void *Address) {
  Dl_info Unused;
  link_map *Object = nullptr;
  if (dladdr1(Address, &Unused, reinterpret_cast<void **>(&Object), RTLD_DL_LINKMAP) == 0)
    return "";
  std::array<char, PATH_MAX> Path{};
  return realpath(Object->l_name[0] == '\0' ? "/proc/self/exe" : Object->l_name, Path.data())
             ? Path.data()
             : "";
}

/// HIP is not in the global scope if it came in with a library that was opened locally.
template <typename Function> Function *next(Function *, const char *Name, const void *InCaller) {
  void *Found = dlsym(RTLD_NEXT, Name);
  if (void *Caller = Found ? nullptr : dlopen(fileOf(InCaller).c_str(), RTLD_LAZY | RTLD_NOLOAD))
    Found = dlsym(Caller, Name);
  return reinterpret_cast<Function *>(Found);
}

Kernel *findSlot(Table &T, const Registered &R) {
  if (R.Name.size() >= MaxName || R.Path.size() >= MaxPath)
    return nullptr;
  const uint64_t Hash = std::hash<std::string>()(R.Name + R.Path);
  const std::lock_guard Held(T.Lock);
  for (uint32_t I = 0; I < T.NumKernels; ++I)
    if (T.Hashes[I] == Hash && R.Name == T.Kernels[I].Name.data() &&
        R.Path == T.Kernels[I].Path.data())
      return &T.Kernels[I];
  if (T.NumKernels == MaxKernels)
    return nullptr;
  Kernel &K = T.Kernels[T.NumKernels];
  K.Lock.initialize();
  std::copy_n(R.Name.c_str(), R.Name.size() + 1, K.Name.begin());
  std::copy_n(R.Path.c_str(), R.Path.size() + 1, K.Path.begin());
  T.Hashes[T.NumKernels] = Hash;
  ++T.NumKernels;
  return &K;
}

Kernel *slotOf(const void *Handle) {
  Process &P = process();
  const std::lock_guard Held(P.Lock);
  const auto Found = P.Kernels.find(Handle);
  if (!P.Shared || Found == P.Kernels.end())
    return nullptr;
  Registered &R = Found->second;
  if (!std::exchange(R.WasLookedUp, true)) {
    R.Slot = findSlot(*P.Shared, R);
    while (R.Slot && !R.Slot->IsDescribed) {
      if (P.Shared->Owner == 0 || (kill(P.Shared->Owner, 0) != 0 && errno == ESRCH))
        R.Slot = nullptr;
      usleep(100);
    }
  }
  if (!R.Slot)
    ++P.Shared->Lost;
  return R.Slot;
}

/// Counts the launch if the runtime took it.
hipError_t note(hipError_t Status, const void *Handle, const hipLaunchConfig_t &L,
                void **Arguments) {
  const int Errno = errno;
  if (Kernel *K = Status == hipSuccess ? slotOf(Handle) : nullptr;
      K && (Arguments || K->NumScalars == 0)) {
    Values Launch;
    std::ranges::copy(L.Grid, std::ranges::copy(L.Block, Launch.begin()).out);
    count(*K, Launch, Arguments, L.SharedBytes != 0);
  }
  errno = Errno;
  return Status;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): these are HIP's names.
#pragma GCC visibility push(default)
extern "C" {

void __hipRegisterFunction(void **Modules, const void *Handle, char *DeviceFunction,
                           const char *DeviceName, unsigned ThreadLimit, void *ThreadId,
                           void *BlockId, dim3 *Block, dim3 *Grid, int *WaveSize) {
  // The name is in the library that holds the code object, even where the handle is another's.
  static auto *const Next = next(__hipRegisterFunction, "__hipRegisterFunction", DeviceName);
  Registered New{DeviceName, fileOf(DeviceName)};
  {
    const std::lock_guard Held(process().Lock);
    process().Kernels.insert_or_assign(Handle, std::move(New));
  }
  if (Next)
    Next(Modules, Handle, DeviceFunction, DeviceName, ThreadLimit, ThreadId, BlockId, Block, Grid,
         WaveSize);
}

/// Calls the runtime's function of this \p Name.
#define GRIDFOLD_PASS_ON(Name, ...)                                                                \
  static auto *const Next = next(Name, #Name, __builtin_return_address(0));                        \
  const hipError_t Status = Next ? Next(__VA_ARGS__) : hipErrorNotInitialized

#define GRIDFOLD_LAUNCH(Name, Size)                                                                \
  hipError_t Name(const void *Handle, dim3 Grid, dim3 Block, void **Arguments, Size SharedBytes,   \
                  hipStream_t Stream) {                                                            \
    GRIDFOLD_PASS_ON(Name, Handle, Grid, Block, Arguments, SharedBytes, Stream);                   \
    return note(Status, Handle, {Grid, Block, SharedBytes, Stream}, Arguments);                    \
  }
GRIDFOLD_LAUNCH(hipLaunchKernel, size_t)
GRIDFOLD_LAUNCH(hipLaunchKernel_spt, size_t)
GRIDFOLD_LAUNCH(hipLaunchCooperativeKernel, unsigned)
GRIDFOLD_LAUNCH(hipLaunchCooperativeKernel_spt, unsigned)

hipError_t hipExtLaunchKernel(const void *Handle, dim3 Grid, dim3 Block, void **Arguments,
                              size_t SharedBytes, hipStream_t Stream, void *Start, void *Stop,
                              int Flags) {
  GRIDFOLD_PASS_ON(hipExtLaunchKernel, Handle, Grid, Block, Arguments, SharedBytes, Stream, Start,
                   Stop, Flags);
  return note(Status, Handle, {Grid, Block, SharedBytes, Stream}, Arguments);
}

hipError_t hipLaunchKernelExC(const hipLaunchConfig_t *Launch, const void *Handle,
                              void **Arguments) {
  GRIDFOLD_PASS_ON(hipLaunchKernelExC, Launch, Handle, Arguments);
  return Launch ? note(Status, Handle, *Launch, Arguments) : Status;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
