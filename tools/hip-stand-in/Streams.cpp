/// \file
/// Streams and events.

#include "Runtime.h"

using namespace gridfold;

namespace {

struct Event {
  std::chrono::steady_clock::time_point Time;
  /// A stream that waits for it joins this capture.
  std::weak_ptr<Graph> Capture;
};

} // namespace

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

hipError_t hipStreamGetDevice(hipStream_t Stream, int *Device) {
  return isStream(Stream) ? answer(Device, 0) : setLastError(hipErrorContextIsDestroyed);
}

hipError_t hipStreamQuery(hipStream_t Stream) {
  return require(isStream(Stream), hipErrorContextIsDestroyed);
}
GRIDFOLD_ALSO(hipStreamQuery)
hipStreamQuery_spt, hipStreamSynchronize, hipStreamSynchronize_spt;

hipError_t hipStreamWaitEvent(hipStream_t Stream, const Event *E) {
  if (E && !E->Capture.expired() && !isLegacy(Stream) && isStream(Stream))
    runtime()->Capturing.emplace(Stream, E->Capture);
  return hipStreamQuery(Stream);
}
hipError_t hipStreamWaitEvent_spt(hipStream_t Stream, const Event *E) {
  return hipStreamWaitEvent(perThread(Stream), E);
}

hipError_t hipLaunchHostFunc(hipStream_t Stream, void (*Function)(void *), void *Data) {
  return enqueue(Stream, {Node::Host, [=] { return Function(Data), hipSuccess; }});
}
hipError_t hipLaunchHostFunc_spt(hipStream_t Stream, void (*Function)(void *), void *Data) {
  return hipLaunchHostFunc(perThread(Stream), Function, Data);
}
hipError_t hipStreamAddCallback(hipStream_t Stream,
                                void (*Function)(hipStream_t, hipError_t, void *), void *Data) {
  return enqueue(Stream,
                 {Node::Host, [=] { return Function(Stream, hipSuccess, Data), hipSuccess; }});
}

hipError_t hipStreamBeginCapture(hipStream_t Stream) {
  return require(!isLegacy(Stream) && isStream(Stream) &&
                     runtime()->Capturing.emplace(Stream, std::make_shared<Graph>()).second,
                 hipErrorInvalidHandle);
}
hipError_t hipStreamEndCapture(hipStream_t Stream, Graph **Captured) {
  const auto State = runtime();
  const auto Own = State->Capturing.extract(Stream);
  if (!Own)
    return setLastError(hipErrorInvalidHandle);
  std::erase_if(State->Capturing, [&](const auto &Other) { return Other.second == Own.mapped(); });
  if (Captured)
    *Captured = new Graph(std::move(*Own.mapped()));
  return require(true);
}
hipError_t hipStreamIsCapturing(hipStream_t Stream, int *Status) {
  if (!isStream(Stream))
    return hipStreamQuery(Stream);
  if (isLegacy(Stream) && !runtime()->Capturing.empty())
    return setLastError(hipErrorStreamCaptureImplicit);
  return answer(Status, runtime()->Capturing.contains(Stream) ? 1 : 0);
}
hipError_t hipStreamBeginCapture_spt(hipStream_t S) { return hipStreamBeginCapture(perThread(S)); }
hipError_t hipStreamEndCapture_spt(hipStream_t S, Graph **G) {
  return hipStreamEndCapture(perThread(S), G);
}
hipError_t hipStreamIsCapturing_spt(hipStream_t Stream, int *Status) {
  return hipStreamIsCapturing(perThread(Stream), Status);
}

/// No mode forbids anything here.
hipError_t hipThreadExchangeStreamCaptureMode(int *Mode) {
  thread_local int Own = 0;
  return Mode ? answer(Mode, std::exchange(Own, *Mode)) : require(false);
}

hipError_t hipEventCreate(Event **New) { return answer(New, New ? new Event : nullptr); }
GRIDFOLD_ALSO(hipEventCreate) hipEventCreateWithFlags;
hipError_t hipEventQuery(const Event *E) { return require(E != nullptr, hipErrorInvalidHandle); }
GRIDFOLD_ALSO(hipEventQuery) hipEventSynchronize;

hipError_t hipEventDestroy(Event *E) { return hipEventQuery(std::unique_ptr<Event>(E).get()); }

hipError_t hipEventRecord(Event *E, hipStream_t Stream) {
  const auto State = runtime();
  const auto Capture = State->Capturing.find(Stream);
  if (E)
    *E = {std::chrono::steady_clock::now(),
          Capture == State->Capturing.end() ? nullptr : Capture->second};
  return hipEventQuery(E);
}
GRIDFOLD_ALSO(hipEventRecord) hipEventRecordWithFlags;
hipError_t hipEventRecord_spt(Event *E, hipStream_t S) { return hipEventRecord(E, perThread(S)); }

hipError_t hipEventElapsedTime(float *Milliseconds, const Event *From, const Event *To) {
  if (!From || !To)
    return setLastError(hipErrorInvalidHandle);
  return answer(Milliseconds,
                std::chrono::duration<float, std::milli>(To->Time - From->Time).count());
}
}
// NOLINTEND(readability-identifier-naming)
