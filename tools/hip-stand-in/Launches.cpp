/// \file
/// The ways to launch a kernel.

#include "Runtime.h"

using namespace gridfold;

/// It is never destroyed, since a static object's destructor may launch after a thread's own have
/// run. And under LD_AUDIT, the loader has little room for the threads' variables themselves.
static std::vector<hipLaunchConfig_t> &pushed() {
  thread_local auto *const Own = new std::vector<hipLaunchConfig_t>;
  return *Own;
}

hipError_t gridfold::launchNow(const hipLaunchConfig_t &Launch, const void *Handle,
                               void **Arguments) {
  const auto State = runtime();
  const Symbol *Kernel = State->kernel(Handle);
  if (!Kernel)
    return hipErrorInvalidDeviceFunction;
  if (State->Judge)
    State->Judge->launch(State->originalOf(*Kernel), *Kernel, Launch, Arguments);
  return refusalOf(Launch, Kernel->Unit->figuresOf(Kernel->Name)).Status;
}

// NOLINTBEGIN(readability-identifier-naming): these are HIP's names.
extern "C" {

hipError_t __hipPushCallConfiguration(dim3 Grid, dim3 Block, size_t SharedBytes,
                                      hipStream_t Stream) {
  pushed().push_back({Grid, Block, SharedBytes, Stream});
  return require(true);
}

hipError_t __hipPopCallConfiguration(dim3 *Grid, dim3 *Block, size_t *SharedBytes,
                                     hipStream_t *Stream) {
  if (pushed().empty())
    return setLastError(hipErrorMissingConfiguration);
  const hipLaunchConfig_t Top = pushed().back();
  pushed().pop_back();
  std::tie(*Grid, *Block, *SharedBytes, *Stream) =
      std::tie(Top.Grid, Top.Block, Top.SharedBytes, Top.Stream);
  return require(true);
}

hipError_t hipLaunchKernelExC(const hipLaunchConfig_t *Launch, const void *Handle,
                              void **Arguments) {
  const auto State = runtime();
  const Symbol *Kernel = State->kernel(Handle);
  if (!Kernel || !Launch)
    return setLastError(Kernel ? hipErrorInvalidValue : hipErrorInvalidDeviceFunction);
  const auto &[Grid, Block, SharedBytes, Stream] = *Launch;
  if (State->Records)
    std::printf("launch %s module=%u grid=%u,%u,%u block=%u,%u,%u\n", Kernel->Name.c_str(),
                Kernel->Unit->Number, Grid[0], Grid[1], Grid[2], Block[0], Block[1], Block[2]);
  if (!isStream(Stream))
    return setLastError(hipErrorInvalidValue);
  if (!State->Capturing.contains(Stream))
    return setLastError(launchNow(*Launch, Handle, Arguments));
  return enqueue(Stream, {Node::Kernel,
                          {},
                          KeptLaunch::of({Block, nullptr, Handle, Grid, Arguments,
                                          static_cast<unsigned>(SharedBytes)})});
}

hipError_t hipLaunchKernel(const void *Handle, dim3 Grid, dim3 Block, void **Arguments,
                           size_t SharedBytes, hipStream_t Stream) {
  const hipLaunchConfig_t Launch{Grid, Block, SharedBytes, Stream};
  return hipLaunchKernelExC(&Launch, Handle, Arguments);
}
GRIDFOLD_ALSO(hipLaunchKernel) hipExtLaunchKernel;

hipError_t hipLaunchKernel_spt(const void *Handle, dim3 Grid, dim3 Block, void **Arguments,
                               size_t SharedBytes, hipStream_t Stream) {
  return hipLaunchKernel(Handle, Grid, Block, Arguments, SharedBytes, perThread(Stream));
}

hipError_t hipLaunchCooperativeKernel(const void *Handle, dim3 Grid, dim3 Block, void **Arguments,
                                      unsigned SharedBytes, hipStream_t Stream) {
  return hipLaunchKernel(Handle, Grid, Block, Arguments, SharedBytes, Stream);
}

hipError_t hipLaunchCooperativeKernel_spt(const void *Handle, dim3 Grid, dim3 Block,
                                          void **Arguments, unsigned SharedBytes,
                                          hipStream_t Stream) {
  return hipLaunchKernel_spt(Handle, Grid, Block, Arguments, SharedBytes, Stream);
}
}
// NOLINTEND(readability-identifier-naming)
