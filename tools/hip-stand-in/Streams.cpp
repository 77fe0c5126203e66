/// \file
/// Streams and events.

#include "Runtime.h"

using namespace gridfold;

// NOLINTBEGIN(readability-identifier-naming): these are HIP's names.
struct ihipStream_t {};
struct ihipEvent_t {
  std::chrono::steady_clock::time_point When;
};
// NOLINTEND(readability-identifier-naming)

/// Newer headers call the second of these hipStreamLegacy.
static bool isLegacy(hipStream_t Stream) {
  return !Stream || reinterpret_cast<uintptr_t>(Stream) == 1;
}

bool gridfold::isStream(hipStream_t Stream) {
  return isLegacy(Stream) || Stream == hipStreamPerThread || runtime()->Streams.contains(Stream);
}

static hipError_t checkStream(hipStream_t Stream) {
  return require(isStream(Stream), hipErrorContextIsDestroyed);
}

extern "C" {

hipError_t hipStreamCreate(hipStream_t *Stream) {
  return answer(Stream, *runtime()->Streams.insert(new ihipStream_t).first);
}
hipError_t hipStreamCreateWithFlags(hipStream_t *Stream, unsigned) {
  return hipStreamCreate(Stream);
}
hipError_t hipStreamCreateWithPriority(hipStream_t *Stream, unsigned, int) {
  return hipStreamCreate(Stream);
}
hipError_t hipStreamDestroy(hipStream_t Stream) {
  if (runtime()->Streams.erase(Stream) == 0)
    return setLastError(hipErrorInvalidHandle);
  delete Stream;
  return succeed();
}
hipError_t hipStreamSynchronize(hipStream_t Stream) { return checkStream(Stream); }
hipError_t hipStreamQuery(hipStream_t Stream) { return checkStream(Stream); }
hipError_t hipStreamWaitEvent(hipStream_t Stream, hipEvent_t, unsigned) {
  return checkStream(Stream);
}

hipError_t hipStreamBeginCapture(hipStream_t Stream, hipStreamCaptureMode) {
  return require(!isLegacy(Stream) && isStream(Stream) &&
                     runtime()->Capturing.insert(Stream).second,
                 hipErrorInvalidHandle);
}
hipError_t hipStreamEndCapture(hipStream_t Stream, hipGraph_t *) {
  return require(runtime()->Capturing.erase(Stream) == 1, hipErrorInvalidHandle);
}
hipError_t hipStreamIsCapturing(hipStream_t Stream, hipStreamCaptureStatus *Status) {
  if (!isStream(Stream))
    return checkStream(Stream);
  if (isLegacy(Stream) && !runtime()->Capturing.empty())
    return setLastError(hipErrorStreamCaptureImplicit);
  return answer(Status, runtime()->Capturing.contains(Stream) ? hipStreamCaptureStatusActive
                                                              : hipStreamCaptureStatusNone);
}

hipError_t hipEventCreate(hipEvent_t *Event) {
  return answer(Event, Event ? new ihipEvent_t : nullptr);
}
hipError_t hipEventCreateWithFlags(hipEvent_t *Event, unsigned) { return hipEventCreate(Event); }
hipError_t hipEventDestroy(hipEvent_t Event) {
  const hipError_t Status = hipEventQuery(Event);
  delete Event;
  return Status;
}
hipError_t hipEventQuery(hipEvent_t Event) {
  return require(Event != nullptr, hipErrorInvalidHandle);
}
hipError_t hipEventSynchronize(hipEvent_t Event) { return hipEventQuery(Event); }
hipError_t hipEventRecord(hipEvent_t Event, hipStream_t) {
  if (Event)
    Event->When = std::chrono::steady_clock::now();
  return hipEventQuery(Event);
}
hipError_t hipEventElapsedTime(float *Milliseconds, hipEvent_t From, hipEvent_t To) {
  if (!From || !To)
    return setLastError(hipErrorInvalidHandle);
  return answer(Milliseconds,
                std::chrono::duration<float, std::milli>(To->When - From->When).count());
}
}
