/// \file
/// The ways to launch a kernel.

#include "Runtime.h"

using namespace gridfold;

static thread_local std::vector<hipLaunchConfig_t> Pushed;

// NOLINTBEGIN(readability-identifier-naming): these are HIP's names.
extern "C" {

hipError_t __hipPushCallConfiguration(dim3 Grid, dim3 Block, size_t SharedBytes,
                                      hipStream_t Stream) {
  Pushed.push_back({Grid, Block, SharedBytes, Stream});
  return require(true);
}

hipError_t __hipPopCallConfiguration(dim3 *Grid, dim3 *Block, size_t *SharedBytes,
                                     hipStream_t *Stream) {
  if (Pushed.empty())
    return setLastError(hipErrorMissingConfiguration);
  const hipLaunchConfig_t &Top = Pushed.back();
  std::tie(*Grid, *Block, *SharedBytes, *Stream) =
      std::tie(Top.Grid, Top.Block, Top.SharedBytes, Top.Stream);
  Pushed.pop_back();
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
  if (State->Judge && State->Capturing.contains(Stream))
    State->Judge->giveUp("the program captures a graph, which the CPU runtime cannot run");
  if (State->Judge)
    State->Judge->launch(*Kernel->Unit, Kernel->Name, *Launch, Arguments);
  return setLastError(refusalOf(*Launch, Kernel->Unit->figuresOf(Kernel->Name)).Status);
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
