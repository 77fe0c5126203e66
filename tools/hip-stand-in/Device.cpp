/// \file
/// The one device. Its limits are those of an AMD GPU, with few compute units, so that programs
/// which size their work by them stay quick.

#include "Runtime.h"
#include "gridfold/AMDGPU/Processor.h"
#include "gridfold/Launch/LaunchBounds.h"

using namespace gridfold;

static hipDeviceProp_t properties() {
  const auto State = runtime();
  const std::string Name = State->Judge ? State->Judge->processor() : "";
  hipDeviceProp_t P{};
  std::snprintf(P.name, sizeof P.name, "gridfold CPU stand-in");
  std::snprintf(P.gcnArchName, sizeof P.gcnArchName, "%s", Name.c_str());
  const Processor Cpu = Processor::get(Name);
  P.major = static_cast<int>(Cpu.Major);
  P.warpSize = static_cast<int>(Cpu.WaveSize);
  P.totalGlobalMem = P.totalConstMem = size_t{8} << 30;
  P.sharedMemPerBlock = P.maxSharedMemoryPerMultiProcessor = size_t{64} << 10;
  P.regsPerBlock = 64 << 10;
  P.l2CacheSize = 8 << 20;
  P.maxThreadsPerBlock = MaxFlatSize;
  P.maxThreadsPerMultiProcessor = 2048;
  P.multiProcessorCount = 4;
  P.clockRate = P.memoryClockRate = 1'000'000;
  P.memoryBusWidth = 1024;
  P.canMapHostMemory = P.managedMemory = P.concurrentKernels = 1;
  std::ranges::fill(P.maxThreadsDim, P.maxThreadsPerBlock);
  std::ranges::fill(P.maxGridSize, std::numeric_limits<int>::max());
  return P;
}

extern "C" {

hipError_t hipInit(unsigned Flags) { return require(Flags == 0); }
hipError_t hipGetDeviceCount(int *Count) { return answer(Count, 1); }
hipError_t hipGetDevice(int *Device) { return answer(Device, 0); }
hipError_t hipSetDevice(int Device) { return require(Device == 0, hipErrorInvalidDevice); }
hipError_t hipDeviceSynchronize() { return succeed(); }
hipError_t hipDeviceReset() { return succeed(); }
hipError_t hipDeviceSetCacheConfig(hipFuncCache_t) { return succeed(); }

hipError_t hipMemGetInfo(size_t *Free, size_t *Total) {
  const size_t Bytes = properties().totalGlobalMem;
  return require(answer(Free, Bytes) == hipSuccess && answer(Total, Bytes) == hipSuccess);
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *Properties, int Device) {
  return Device == 0 ? answer(Properties, properties()) : setLastError(hipErrorInvalidDevice);
}

hipError_t hipDeviceGetAttribute(int *Value, hipDeviceAttribute_t Attribute, int Device) {
  const hipDeviceProp_t P = properties();
  const std::map<hipDeviceAttribute_t, size_t> Known{
      {hipDeviceAttributeWarpSize, P.warpSize},
      {hipDeviceAttributeMultiprocessorCount, P.multiProcessorCount},
      {hipDeviceAttributeMaxThreadsPerBlock, P.maxThreadsPerBlock},
      {hipDeviceAttributeMaxThreadsPerMultiProcessor, P.maxThreadsPerMultiProcessor},
      {hipDeviceAttributeMaxSharedMemoryPerBlock, P.sharedMemPerBlock},
      {hipDeviceAttributeMaxBlockDimX, P.maxThreadsDim[0]},
      {hipDeviceAttributeMaxGridDimX, P.maxGridSize[0]},
      {hipDeviceAttributeClockRate, P.clockRate},
      {hipDeviceAttributeMemoryClockRate, P.memoryClockRate},
      {hipDeviceAttributeMemoryBusWidth, P.memoryBusWidth},
      {hipDeviceAttributeL2CacheSize, P.l2CacheSize},
      {hipDeviceAttributeManagedMemory, P.managedMemory}};
  if (Device != 0 || !Known.contains(Attribute))
    return setLastError(Device != 0 ? hipErrorInvalidDevice : hipErrorInvalidValue);
  return answer(Value, static_cast<int>(Known.at(Attribute)));
}
}
