#include "Stopwatch.h"

#include "Loader.h"

#include <cmath>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <set>
#include <thread>

namespace gridfold::recording {
namespace {

using Event = void *;

struct Lap {
  Kernel *Of;
  hipStream_t Stream;
  std::thread::id Thread = std::this_thread::get_id();
  Event Start = nullptr;
  Event Stop = nullptr;
};

struct Stopwatch {
  const void *InRuntime;
  template <typename... Parameters> using Entry = hipError_t(Parameters...);
  Entry<Event *, unsigned> *Create =
      next<Entry<Event *, unsigned>>("hipEventCreateWithFlags", InRuntime);
  Entry<int *> *Version = next<Entry<int *>>("hipRuntimeGetVersion", InRuntime);
  Entry<int *> *CurrentDevice = next<Entry<int *>>("hipGetDevice", InRuntime);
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
  /// Kernels, each with a device.
  std::set<std::pair<const void *, int>> Loaded = {};
  unsigned EventFlags = leastFence();

  /// A default event writes back and invalidates the caches, which the next kernel then pays for.
  /// A runtime that does not know the flag would leave an error behind.
  unsigned leastFence() const {
    constexpr unsigned DisableSystemFence = 0x20000000;
    constexpr int Hip6 = 60000000;
    int Number = 0;
    return Version && Version(&Number) == hipSuccess && Number >= Hip6 ? DisableSystemFence : 0;
  }

  bool isComplete() const { return Create && Destroy && Wait && Record && Elapsed && IsCapturing; }

  /// The legacy default stream cannot be captured, and asking can fail while another stream is.
  bool runsNow(hipStream_t Stream) const {
    int Status = 0;
    return gridfold::isLegacy(Stream) ||
           (Stream != &NoStream && IsCapturing(Stream, &Status) == hipSuccess && Status == 0);
  }

  /// False if it has not ended.
  bool read(const Lap &L, bool Waits) const {
    constexpr int NotReady = 600;
    if (Waits)
      Wait(L.Stop);
    float Milliseconds = 0;
    const int Status = Elapsed(&Milliseconds, L.Start, L.Stop);
    if (Status == NotReady && !Waits)
      return false;
    if (Status == hipSuccess && Milliseconds >= 0) {
      ++L.Of->Timed;
      L.Of->Nanoseconds += std::llround(Milliseconds * 1e6);
    }
    Destroy(L.Start);
    Destroy(L.Stop);
    return true;
  }

  /// Reads laps up to the first that has not ended. That one goes last, since it may never end.
  void collect() {
    while (!Running.empty()) {
      const Lap L = Running.front();
      Running.pop_front();
      if (!read(L, /*Waits=*/false))
        return Running.push_back(L);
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
  Lap L{&K, Stream};
  bool IsTimed = Watch.isComplete() && Watch.runsNow(Stream);
  if (IsTimed) {
    const std::lock_guard Held(Watch.Lock);
    Watch.collect();
    // The runtime loads a kernel at its first use on each device, which must not fall between the
    // events.
    std::array<uint64_t, 32> Attributes{};
    int Device = 0;
    if (Watch.CurrentDevice)
      Watch.CurrentDevice(&Device);
    if (Handle && Watch.Describe && Watch.Loaded.emplace(Handle, Device).second)
      Watch.Describe(Attributes.data(), Handle);
  }
  IsTimed = IsTimed && Watch.Create(&L.Start, Watch.EventFlags) == hipSuccess &&
            Watch.Create(&L.Stop, Watch.EventFlags) == hipSuccess &&
            Watch.Record(L.Start, Stream) == hipSuccess;
  if (const hipError_t Status = Launch(); Status != hipSuccess)
    return Status;
  ++K.Launches;
  if (!IsTimed || Watch.Record(L.Stop, Stream) != hipSuccess)
    return hipSuccess;
  // By now the runtime has started, so this runs before it shuts down.
  [[maybe_unused]] static const int AtExit = std::atexit([] { finishTiming(); });
  // So does this, before the runtime destroys this thread's own stream.
  struct AtThreadExit {
    ~AtThreadExit() { finishTiming(perThread(nullptr)); }
  };
  [[maybe_unused]] static thread_local const AtThreadExit OwnStream;
  const std::lock_guard Held(Watch.Lock);
  Watch.Running.push_back(L);
  return hipSuccess;
}

void finishTiming(std::optional<hipStream_t> OnlyOf) {
  Stopwatch *Watch = Only;
  if (!Watch)
    return;
  std::vector<Lap> Ending;
  {
    const std::lock_guard Held(Watch->Lock);
    std::erase_if(Watch->Running, [&](const Lap &L) {
      const bool IsAnothers =
          L.Stream == perThread(nullptr) && L.Thread != std::this_thread::get_id();
      const bool Ends = !OnlyOf || (L.Stream == *OnlyOf && !IsAnothers);
      if (Ends)
        Ending.push_back(L);
      return Ends;
    });
  }
  // Other threads may go on launching, and these kernels may wait for that.
  for (const Lap &L : Ending)
    Watch->read(L, /*Waits=*/true);
}

} // namespace gridfold::recording
