/// \file
/// A stand-in for the HIP runtime that runs nothing, and prints which kernel each launch reaches.
/// It follows the real runtime where a guard could notice: the first registration of a handle
/// wins, a stream can be captured, and the last error is kept until it is asked for.

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace {

struct Dim3 {
  uint32_t X, Y, Z;
};
struct Configuration {
  Dim3 Grid, Block;
  size_t SharedBytes;
  void *Stream;
};
struct Kernel {
  std::string Name;
  intptr_t Module;
};

constexpr int Success = 0;
constexpr int InvalidFunction = 98;
constexpr int InvalidHandle = 400;

struct State {
  std::map<const void *, Kernel> Kernels;
  std::vector<Configuration> Pushed;
  std::array<char, 16> Streams{};
  size_t StreamsUsed = 0;
  std::set<void *> Capturing;
  intptr_t Modules = 0;
  int LastError = Success;
  bool IsQuiet = std::getenv("STAND_IN_QUIET") != nullptr;
};

/// Registration runs before this library's own constructors may have.
State &state() {
  static auto *const Only = new State;
  return *Only;
}

int fail(int Error) { return state().LastError = Error; }

void *const PerThreadStream = reinterpret_cast<void *>(2); // NOLINT(performance-no-int-to-ptr)

bool isStream(void *Stream) {
  return !Stream || Stream == PerThreadStream ||
         (Stream >= state().Streams.begin() && Stream < state().Streams.end());
}

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the runtime's names.
extern "C" {

void *__hipRegisterFatBinary(const void *) { return new intptr_t(state().Modules++); }
void __hipUnregisterFatBinary(intptr_t *Module) { delete Module; }
void __hipRegisterVar() {}
void __hipRegisterManagedVar() {}
void __hipRegisterSurface() {}
void __hipRegisterTexture() {}

void __hipRegisterFunction(const intptr_t *Module, const void *Handle, const char *Name) {
  if (!state().IsQuiet)
    std::printf("register %s\n", Name);
  state().Kernels.emplace(Handle, Kernel{Name, *Module});
}

int __hipPushCallConfiguration(Dim3 Grid, Dim3 Block, size_t SharedBytes, void *Stream) {
  state().Pushed.push_back({Grid, Block, SharedBytes, Stream});
  return Success;
}

int __hipPopCallConfiguration(Dim3 *Grid, Dim3 *Block, size_t *SharedBytes, void **Stream) {
  const Configuration Top = state().Pushed.back();
  state().Pushed.pop_back();
  *Grid = Top.Grid;
  *Block = Top.Block;
  *SharedBytes = Top.SharedBytes;
  *Stream = Top.Stream;
  return Success;
}

int hipLaunchKernel(const void *Handle, Dim3 Grid, Dim3 Block, void **, size_t, void *) {
  const auto It = state().Kernels.find(Handle);
  if (It == state().Kernels.end())
    return fail(InvalidFunction);
  if (!state().IsQuiet)
    std::printf("launch %s module=%zd grid=%u,%u,%u block=%u,%u,%u\n", It->second.Name.c_str(),
                It->second.Module, Grid.X, Grid.Y, Grid.Z, Block.X, Block.Y, Block.Z);
  return Success;
}

int hipLaunchKernel_spt(const void *Handle, Dim3 Grid, Dim3 Block, void **Arguments,
                        size_t SharedBytes, void *Stream) {
  return hipLaunchKernel(Handle, Grid, Block, Arguments, SharedBytes, Stream);
}

int hipFuncSetAttribute(const void *Handle, int, int) {
  return state().Kernels.contains(Handle) ? Success : fail(InvalidFunction);
}

int hipStreamCreate(void **Stream) {
  *Stream = &state().Streams.at(state().StreamsUsed++);
  return Success;
}

int hipStreamBeginCapture(void *Stream, int) {
  if (!Stream || !isStream(Stream))
    return fail(InvalidHandle);
  state().Capturing.insert(Stream);
  return Success;
}

int hipStreamEndCapture(void *Stream, void **) {
  return state().Capturing.erase(Stream) == 1 ? Success : fail(InvalidHandle);
}

/// As in older runtimes, even success overwrites the last error.
int hipStreamIsCapturing(void *Stream, int *Status) {
  if (!isStream(Stream))
    return fail(InvalidHandle);
  *Status = state().Capturing.contains(Stream) ? 1 : 0;
  return fail(Success);
}

int hipPeekAtLastError() { return state().LastError; }
int hipGetLastError() { return std::exchange(state().LastError, Success); }
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
