/// \file
/// Streams and events.

#include "Runtime.h"

using namespace gridfold;

using Event = std::chrono::steady_clock::time_point;

bool gridfold::isStream(hipStream_t Stream) {
  return reinterpret_cast<uintptr_t>(Stream) <= PerThread || runtime()->Streams.contains(Stream);
}

// NOLINTBEGIN(readability-identifier-naming): these are HIP's names.
extern "C" {

hipError_t hipStreamCreate(hipStream_t *Stream) {
  return answer(Stream, *runtime()->Streams.insert(new char).first);
}
GRIDFOLD_ALSO(hipStreamCreate) hipStreamCreateWithFlags, hipStreamCreateWithPriority;

hipError_t hipStreamDestroy(hipStream_t Stream) {
  if (runtime()->Streams.erase(Stream) == 0)
    return setLastError(hipErrorInvalidHandle);
  delete static_cast<char *>(Stream);
  return require(true);
}

int hipGetStreamDeviceId(hipStream_t Stream) { return isStream(Stream) ? 0 : -1; }

hipError_t hipStreamQuery(hipStream_t Stream) {
  return require(isStream(Stream), hipErrorContextIsDestroyed);
}
GRIDFOLD_ALSO(hipStreamQuery)
hipStreamQuery_spt, hipStreamSynchronize, hipStreamSynchronize_spt, hipStreamWaitEvent,
    hipStreamWaitEvent_spt;

hipError_t hipLaunchHostFunc(hipStream_t Stream, void (*Function)(void *), void *Data) {
  if (isStream(Stream))
    Function(Data);
  return hipStreamQuery(Stream);
}
GRIDFOLD_ALSO(hipLaunchHostFunc) hipLaunchHostFunc_spt;

hipError_t hipStreamBeginCapture(hipStream_t Stream) {
  return require(!isLegacy(Stream) && isStream(Stream) &&
                     runtime()->Capturing.insert(Stream).second,
                 hipErrorInvalidHandle);
}
hipError_t hipStreamEndCapture(hipStream_t Stream) {
  return require(runtime()->Capturing.erase(Stream) == 1, hipErrorInvalidHandle);
}
hipError_t hipStreamIsCapturing(hipStream_t Stream, int *Status) {
  if (!isStream(Stream))
    return hipStreamQuery(Stream);
  if (isLegacy(Stream) && !runtime()->Capturing.empty())
    return setLastError(hipErrorStreamCaptureImplicit);
  return answer(Status, runtime()->Capturing.contains(Stream) ? 1 : 0);
}
hipError_t hipStreamBeginCapture_spt(hipStream_t S) { return hipStreamBeginCapture(perThread(S)); }
hipError_t hipStreamEndCapture_spt(hipStream_t S) { return hipStreamEndCapture(perThread(S)); }
hipError_t hipStreamIsCapturing_spt(hipStream_t Stream, int *Status) {
  return hipStreamIsCapturing(perThread(Stream), Status);
}

hipError_t hipEventCreate(Event **New) { return answer(New, New ? new Event : nullptr); }
GRIDFOLD_ALSO(hipEventCreate) hipEventCreateWithFlags;
hipError_t hipEventQuery(const Event *E) { return require(E != nullptr, hipErrorInvalidHandle); }
GRIDFOLD_ALSO(hipEventQuery) hipEventSynchronize;

hipError_t hipEventDestroy(Event *E) { return hipEventQuery(std::unique_ptr<Event>(E).get()); }

hipError_t hipEventRecord(Event *E) {
  if (E)
    *E = Event::clock::now();
  return hipEventQuery(E);
}
GRIDFOLD_ALSO(hipEventRecord) hipEventRecord_spt, hipEventRecordWithFlags;

hipError_t hipEventElapsedTime(float *Milliseconds, const Event *From, const Event *To) {
  if (!From || !To)
    return setLastError(hipErrorInvalidHandle);
  return answer(Milliseconds, std::chrono::duration<float, std::milli>(*To - *From).count());
}
}
// NOLINTEND(readability-identifier-naming)
