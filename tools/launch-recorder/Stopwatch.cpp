#include "Stopwatch.h"

#include "Loader.h"

#include <cmath>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <unordered_set>

namespace gridfold::recording {
namespace {

using Event = void *;

struct Lap {
  Kernel *Of;
  Event Start = nullptr;
  Event Stop = nullptr;
};

struct Stopwatch {
  const void *InRuntime;
  template <typename... Parameters> using Entry = hipError_t(Parameters...);
  Entry<Event *> *Create = next<Entry<Event *>>("hipEventCreate", InRuntime);
  Entry<Event> *Destroy = next<Entry<Event>>("hipEventDestroy", InRuntime);
  Entry<Event> *Wait = next<Entry<Event>>("hipEventSynchronize", InRuntime);
  Entry<Event, hipStream_t> *Record = next<Entry<Event, hipStream_t>>("hipEventRecord", InRuntime);
  Entry<float *, Event, Event> *Elapsed =
      next<Entry<float *, Event, Event>>("hipEventElapsedTime", InRuntime);
  Entry<hipStream_t, int *> *IsCapturing =
      next<Entry<hipStream_t, int *>>("hipStreamIsCapturing", InRuntime);
  Entry<void *, const void *> *Describe =
      next<Entry<void *, const void *>>("hipFuncGetAttributes", InRuntime);

  std::mutex Lock = {};
  std::deque<Lap> Running = {};
  std::unordered_set<const void *> Loaded = {};

  bool isComplete() const { return Create && Destroy && Wait && Record && Elapsed && IsCapturing; }

  /// The legacy default stream cannot be captured, and asking can fail while another stream is.
  bool runsNow(hipStream_t Stream) const {
    int Status = 0;
    return gridfold::isLegacy(Stream) ||
           (Stream != &NoStream && IsCapturing(Stream, &Status) == hipSuccess && Status == 0);
  }

  /// Reads laps up to the first that has not ended. That one goes last, since it may never end.
  void collect(bool Waits) {
    constexpr int NotReady = 600;
    while (!Running.empty()) {
      const Lap L = Running.front();
      Running.pop_front();
      if (Waits)
        Wait(L.Stop);
      float Milliseconds = 0;
      const int Status = Elapsed(&Milliseconds, L.Start, L.Stop);
      if (Status == NotReady && !Waits)
        return Running.push_back(L);
      if (Status == hipSuccess && Milliseconds >= 0) {
        ++L.Of->Timed;
        L.Of->Nanoseconds += std::llround(Milliseconds * 1e6);
      }
      Destroy(L.Start);
      Destroy(L.Stop);
    }
  }
};

/// Never freed, since a launch may follow this library's destructors.
std::atomic<Stopwatch *> Only = nullptr;

Stopwatch &stopwatch(const void *InRuntime) {
  static std::once_flag Once;
  std::call_once(Once, [&] {
    Only = new Stopwatch{InRuntime};
    // A child cannot read its parent's events.
    pthread_atfork(nullptr, nullptr, [] { Only = new Stopwatch{Only.load()->InRuntime}; });
  });
  return *Only;
}

} // namespace

// Up to HIP 6 each call replaces the last error, so none follows a launch that failed. From HIP 7 a
// failure stays, but an event that is not ready is no failure.
hipError_t timeLaunch(Kernel &K, const void *Handle, hipStream_t Stream, const void *InRuntime,
                      const std::function<hipError_t()> &Launch) {
  Stopwatch &Watch = stopwatch(InRuntime);
  Lap L{&K};
  bool IsTimed = Watch.isComplete() && Watch.runsNow(Stream);
  if (IsTimed) {
    const std::lock_guard Held(Watch.Lock);
    Watch.collect(/*Waits=*/false);
    // The runtime loads a kernel at its first use, which must not fall between the events.
    std::array<uint64_t, 32> Attributes{};
    if (Handle && Watch.Describe && Watch.Loaded.insert(Handle).second)
      Watch.Describe(Attributes.data(), Handle);
  }
  IsTimed = IsTimed && Watch.Create(&L.Start) == hipSuccess &&
            Watch.Create(&L.Stop) == hipSuccess && Watch.Record(L.Start, Stream) == hipSuccess;
  if (const hipError_t Status = Launch(); Status != hipSuccess)
    return Status;
  ++K.Launches;
  if (!IsTimed || Watch.Record(L.Stop, Stream) != hipSuccess)
    return hipSuccess;
  // By now the runtime has started, so this runs before it shuts down.
  [[maybe_unused]] static const int AtExit = std::atexit(finishTiming);
  const std::lock_guard Held(Watch.Lock);
  Watch.Running.push_back(L);
  return hipSuccess;
}

void finishTiming() {
  if (Stopwatch *Watch = Only) {
    const std::lock_guard Held(Watch->Lock);
    Watch->collect(/*Waits=*/true);
  }
}

} // namespace gridfold::recording
