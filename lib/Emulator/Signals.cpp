/// \file
/// Ends a run that crashes or hangs, and lets the program go on.

#include "Run.h"
#include "gridfold/Emulator/DeviceMemory.h"

#include "llvm/Support/Threading.h"

#include <cfenv>
#include <csetjmp>
#include <csignal>
#include <mutex>

using namespace llvm;

namespace gridfold {
namespace {

constexpr std::array Signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGVTALRM};

struct Running {
  RunResult &Result;
  sigjmp_buf Abandon = {};
};
// A signal handler may read it only if that allocates nothing.
[[gnu::tls_model("initial-exec")]] thread_local Running *volatile Current = nullptr;

void onSignal(int Signal, siginfo_t *Info, void *) {
  if (Signal == SIGSEGV && DeviceMemory::get().noteWrite(Info->si_addr))
    return;
  if (Current)
    siglongjmp(Current->Abandon, Signal);
  if (Signal != SIGVTALRM)
    std::signal(Signal, SIG_DFL);
}

/// Turns a fault or a hang of this thread into a jump, for as long as it lives.
class SignalGuard {
public:
  explicit SignalGuard(double Seconds) {
    // A work-item's own stack may be the very thing that ran out.
    const stack_t Stack{Spare->data(), 0, Spare->size()};
    sigaltstack(&Stack, &OldStack);
    struct sigaction Action{};
    Action.sa_sigaction = onSignal;
    Action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigfillset(&Action.sa_mask);
    if (const std::scoped_lock Held(Mutex); Guards++ == 0)
      for (auto [Signal, Before] : zip(Signals, Old))
        sigaction(Signal, &Action, &Before);
    // A program that was linked with -ffast-math flushes denormals.
    std::fegetenv(&Floats);
    std::fesetenv(FE_DFL_ENV);
    // The program may have other threads, whose time does not count and which cannot jump.
    sigevent Event{};
    Event.sigev_notify = SIGEV_THREAD_ID;
    Event.sigev_signo = SIGVTALRM;
    Event._sigev_un._tid = static_cast<int>(get_threadid());
    timer_create(CLOCK_THREAD_CPUTIME_ID, &Event, &Timer);
    const auto Micro = static_cast<int64_t>(Seconds * 1e6);
    const itimerspec Limit{{}, {Micro / 1'000'000, Micro % 1'000'000 * 1000}};
    timer_settime(Timer, 0, &Limit, nullptr);
  }
  SignalGuard(const SignalGuard &) = delete;
  SignalGuard &operator=(const SignalGuard &) = delete;
  ~SignalGuard() {
    timer_delete(Timer);
    std::fesetenv(&Floats);
    if (const std::scoped_lock Held(Mutex); --Guards == 0)
      for (auto [Signal, Before] : zip(Signals, Old))
        sigaction(Signal, &Before, nullptr);
    sigaltstack(&OldStack, nullptr);
  }

private:
  static inline std::mutex Mutex;
  static inline unsigned Guards = 0;
  static inline std::array<struct sigaction, Signals.size()> Old{};
  using StackBytes = std::array<char, size_t{64} << 10>;
  std::unique_ptr<StackBytes> Spare = std::make_unique_for_overwrite<StackBytes>();
  timer_t Timer{};
  stack_t OldStack{};
  std::fenv_t Floats{};
};

} // namespace

void runGuarded(double Seconds, RunResult &Result, function_ref<void()> Body) {
  const SignalGuard Guard(Seconds);
  Running Run{Result};
  const int Signal = sigsetjmp(Run.Abandon, /*savemask=*/1);
  if (Signal == 0) {
    Current = &Run;
    Body();
  }
  Current = nullptr;
  if (Signal != 0 && Result.End == RunResult::Finished) {
    Result.End = Signal == SIGVTALRM ? RunResult::TimedOut : RunResult::Crashed;
    Result.Why = Signal == SIGVTALRM ? "it does not end in time"
                                     : std::string("it crashes: ") + strsignal(Signal);
  }
}

RunResult &currentRun() { return Current->Result; }

void abandonRun(RunResult::Kind Kind, const Twine &Why) {
  currentRun().Why = Why.str();
  currentRun().End = Kind;
  siglongjmp(Current->Abandon, 1);
}

void noteFault(const char *What) {
  if (std::string &First = currentRun().Fault; First.empty())
    First = What;
}

} // namespace gridfold
