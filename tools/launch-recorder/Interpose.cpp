/// \file
/// The library that `gridfold record` and `gridfold time` preload. It stands in front of HIP's
/// registration and launch functions, and needs neither LLVM nor HIP's library. Its symbols have no
/// version, so they satisfy references to any.
#include "Loader.h"
#include "Stopwatch.h"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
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
  /// Its own handle, unless it is a variant.
  const void *Original = nullptr;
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
  /// The latest registration of each name. A variant follows its original, in the same module.
  std::unordered_map<std::string, const void *> Handles;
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
    while (P.Shared->Wanted == Mode::Record && R.Slot && !R.Slot->IsDescribed) {
      if (P.Shared->Owner == 0 || (kill(P.Shared->Owner, 0) != 0 && errno == ESRCH))
        R.Slot = nullptr;
      usleep(100);
    }
  }
  if (!R.Slot)
    ++P.Shared->Lost;
  return R.Slot;
}

void addKernel(const void *Handle, const std::string &Name, std::string Path) {
  Process &P = process();
  const std::lock_guard Held(P.Lock);
  const void *&Original = P.Handles[Name.substr(0, Name.find(VariantInfix))];
  if (!Original || Name.find(VariantInfix) == std::string::npos)
    Original = Handle;
  P.Kernels.insert_or_assign(Handle, Registered{Name, std::move(Path), Original});
}

Mode mode() { return process().Shared ? process().Shared->Wanted : Mode::Record; }

struct Launch {
  const void *Handle;
  hipLaunchConfig_t Sizes;
};

/// As the program made it. An original reads only its own arguments, so it can take a variant's.
Launch beforeGuard(const Launch &Given, void *const *Arguments) {
  Process &P = process();
  const std::lock_guard Held(P.Lock);
  const auto Found = P.Kernels.find(Given.Handle);
  if (Found == P.Kernels.end())
    return Given;
  const std::string &Name = Found->second.Name;
  const bool IsWide = Found->second.Original != Given.Handle &&
                      std::strtoull(&Name[Name.rfind('.') + 1], nullptr, 10) > LastPlainSlot;
  return {Found->second.Original,
          IsWide ? gridfold::askedFor(Given.Sizes, Arguments) : Given.Sizes};
}

/// Has \p Start, which calls \p Next, make a launch. It is counted if the runtime takes it.
template <typename Function>
hipError_t observe(Function *Next, const Launch &Given, void **Arguments, auto Start) {
  if (!Next)
    return hipErrorNotInitialized;
  const void *Handle = Given.Handle;
  if (Kernel *K = mode() == Mode::Record ? nullptr : slotOf(Handle)) {
    const Launch ToRun = mode() == Mode::TimeOriginals ? beforeGuard(Given, Arguments) : Given;
    return timeLaunch(*K, Handle == GraphName ? nullptr : ToRun.Handle, Given.Sizes.Stream,
                      reinterpret_cast<const void *>(Next), [&] { return Start(ToRun); });
  }
  const hipError_t Status = Start(Given);
  const int Errno = errno;
  if (Kernel *K = Status == hipSuccess && mode() == Mode::Record ? slotOf(Handle) : nullptr;
      K && (Arguments || K->NumScalars == 0)) {
    const hipLaunchConfig_t L = beforeGuard(Given, Arguments).Sizes;
    Values Sizes;
    std::ranges::copy(L.Grid, std::ranges::copy(L.Block, Sizes.begin()).out);
    count(*K, Sizes, Arguments, L.SharedBytes != 0);
  }
  errno = Errno;
  return Status;
}

hipStream_t asItIs(hipStream_t Stream) { return Stream; }

} // namespace

// NOLINTBEGIN(readability-identifier-naming): these are HIP's names.
#pragma GCC visibility push(default)
extern "C" {

void __hipRegisterFunction(void **Modules, const void *Handle, char *DeviceFunction,
                           const char *DeviceName, unsigned ThreadLimit, void *ThreadId,
                           void *BlockId, dim3 *Block, dim3 *Grid, int *WaveSize) {
  // The name is in the library that holds the code object, even where the handle is another's.
  static auto *const Next =
      next<decltype(__hipRegisterFunction)>("__hipRegisterFunction", DeviceName);
  addKernel(Handle, DeviceName, fileOf(DeviceName));
  if (Next)
    Next(Modules, Handle, DeviceFunction, DeviceName, ThreadLimit, ThreadId, BlockId, Block, Grid,
         WaveSize);
}

/// Declares `Next`, the runtime's function of this \p Name.
#define GRIDFOLD_FIND(Name)                                                                        \
  static auto *const Next = next<decltype(Name)>(#Name, __builtin_return_address(0))

#define GRIDFOLD_LAUNCH(Name, Size, Meaning)                                                       \
  hipError_t Name(const void *Handle, dim3 Grid, dim3 Block, void **Arguments, Size SharedBytes,   \
                  hipStream_t Stream) {                                                            \
    GRIDFOLD_FIND(Name);                                                                           \
    return observe(Next, {Handle, {Grid, Block, SharedBytes, Meaning(Stream)}}, Arguments,         \
                   [&](const Launch &L) {                                                          \
                     return Next(L.Handle, L.Sizes.Grid, L.Sizes.Block, Arguments, SharedBytes,    \
                                 Stream);                                                          \
                   });                                                                             \
  }
GRIDFOLD_LAUNCH(hipLaunchKernel, size_t, asItIs)
GRIDFOLD_LAUNCH(hipLaunchKernel_spt, size_t, gridfold::perThread)
GRIDFOLD_LAUNCH(hipLaunchCooperativeKernel, unsigned, asItIs)
GRIDFOLD_LAUNCH(hipLaunchCooperativeKernel_spt, unsigned, gridfold::perThread)

hipError_t hipExtLaunchKernel(const void *Handle, dim3 Grid, dim3 Block, void **Arguments,
                              size_t SharedBytes, hipStream_t Stream, void *Start, void *Stop,
                              int Flags) {
  GRIDFOLD_FIND(hipExtLaunchKernel);
  return observe(Next, {Handle, {Grid, Block, SharedBytes, Stream}}, Arguments,
                 [&](const Launch &L) {
                   return Next(L.Handle, L.Sizes.Grid, L.Sizes.Block, Arguments, SharedBytes,
                               Stream, Start, Stop, Flags);
                 });
}

hipError_t hipLaunchKernelExC(const hipLaunchConfig_t *Given, const void *Handle,
                              void **Arguments) {
  GRIDFOLD_FIND(hipLaunchKernelExC);
  return observe(Next, {Handle, Given ? *Given : hipLaunchConfig_t{}}, Arguments,
                 [&](const Launch &L) {
                   // A wide launch has no attributes, which follow the stream.
                   const std::pair<hipLaunchConfig_t, std::array<void *, 2>> Resized{L.Sizes, {}};
                   const bool IsSame =
                       !Given || (Given->Grid == L.Sizes.Grid && Given->Block == L.Sizes.Block);
                   return Next(IsSame ? Given : &Resized.first, L.Handle, Arguments);
                 });
}

hipError_t hipGraphAddKernelNode(void *Node, void *Graph, void *Dependencies, size_t Count,
                                 const hipKernelNodeParams *Given) {
  GRIDFOLD_FIND(hipGraphAddKernelNode);
  hipKernelNodeParams Copy = Given ? *Given : hipKernelNodeParams{};
  const hipLaunchConfig_t Sizes{Copy.Grid, Copy.Block, Copy.SharedBytes, &NoStream};
  return observe(Next, {Copy.Handle, Sizes}, Copy.Arguments, [&](const Launch &L) {
    Copy.Handle = L.Handle;
    return Next(Node, Graph, Dependencies, Count, Given ? &Copy : nullptr);
  });
}

#define GRIDFOLD_GRAPH_LAUNCH(Name, Meaning)                                                       \
  hipError_t Name(void *Graph, hipStream_t Stream) {                                               \
    GRIDFOLD_FIND(Name);                                                                           \
    [[maybe_unused]] static const bool IsAdded =                                                   \
        mode() != Mode::Record && (addKernel(GraphName, GraphName, ""), true);                     \
    return observe(Next, {GraphName, {{}, {}, 0, Meaning(Stream)}}, nullptr,                       \
                   [&](const Launch &) { return Next(Graph, Stream); });                           \
  }
GRIDFOLD_GRAPH_LAUNCH(hipGraphLaunch, asItIs)
GRIDFOLD_GRAPH_LAUNCH(hipGraphLaunch_spt, gridfold::perThread)

/// The runtime waits for the stream here too.
hipError_t hipStreamDestroy(hipStream_t Stream) {
  GRIDFOLD_FIND(hipStreamDestroy);
  if (Stream)
    finishTiming(Stream);
  return Next ? Next(Stream) : hipErrorNotInitialized;
}

/// It destroys the events.
hipError_t hipDeviceReset() {
  GRIDFOLD_FIND(hipDeviceReset);
  finishTiming();
  return Next ? Next() : hipErrorNotInitialized;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
