/// \file
/// Ends a run that crashes or hangs, and lets the program go on.

#include "Machine.h"
#include "gridfold/Emulator/DeviceMemory.h"

#include "llvm/Support/Threading.h"

#include <csignal>

using namespace llvm;

namespace gridfold {
namespace {

constexpr std::array Signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGVTALRM};

void onSignal(int Signal, siginfo_t *Info, void *) {
  if (Signal == SIGSEGV && DeviceMemory::get().noteWrite(Info->si_addr))
    return;
  Machine &M = Machine::get();
  if (M.IsRunning)
    siglongjmp(M.Abandon, Signal);
  if (Signal != SIGVTALRM)
    std::signal(Signal, SIG_DFL);
}

/// Turns a fault or a hang into a jump, for as long as it lives.
class SignalGuard {
public:
  explicit SignalGuard(double Seconds) {
    // A work-item's own stack may be the very thing that ran out.
    static std::vector<char> Spare(size_t{256} << 10);
    const stack_t Stack{Spare.data(), 0, Spare.size()};
    sigaltstack(&Stack, &OldStack);
    struct sigaction Action{};
    Action.sa_sigaction = onSignal;
    Action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigfillset(&Action.sa_mask);
    for (auto [Signal, Before] : zip(Signals, Old))
      sigaction(Signal, &Action, &Before);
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
    for (auto [Signal, Before] : zip(Signals, Old))
      sigaction(Signal, &Before, nullptr);
    sigaltstack(&OldStack, nullptr);
  }

private:
  timer_t Timer{};
  stack_t OldStack{};
  std::array<struct sigaction, Signals.size()> Old{};
};

} // namespace

void runOrAbandon(const LoadedKernel &Kernel, const Dispatch &Launch, RunResult &Result) {
  Machine &M = Machine::get();
  const SignalGuard Guard(Launch.TimeoutSeconds);
  const int Signal = sigsetjmp(M.Abandon, /*savemask=*/1);
  M.IsRunning = Signal == 0;
  if (Signal == 0) {
    M.Launch = &Launch;
    checkBounds(&Kernel.Bounds);
    runGroups(Kernel);
    M.IsRunning = false;
  } else if (Result.End == RunResult::Finished) {
    Result.End = Signal == SIGVTALRM ? RunResult::TimedOut : RunResult::Crashed;
    Result.Why = Signal == SIGVTALRM ? "it does not end in time"
                                     : std::string("it crashes: ") + strsignal(Signal);
  }
}

} // namespace gridfold
