#include "gridfold/Support/Isolated.h"

#include "llvm/Support/ErrorHandling.h"

#include <gtest/gtest.h>

#include <csignal>
#include <future>
#include <sys/mman.h>
#include <unistd.h>

using namespace gridfold;
using namespace llvm;
using namespace std::chrono_literals;

namespace {

std::string outcomeOf(IsolatedTask &&Task) {
  Expected<std::string> Result = Task.wait();
  return Result ? *Result : "error: " + toString(Result.takeError());
}

TEST(Isolated, EndsAtItsDeadline) {
  IsolatedTask Task(
      [] {
        pause();
        return std::string();
      },
      20ms);
  Error E = Task.wait().takeError();
  EXPECT_TRUE(E.isA<DeadlineError>());
  consumeError(std::move(E));
}

TEST(Isolated, WaitingToBeReadIsNotOverrunning) {
  const std::string MoreThanAPipeHolds(1 << 18, 'x');
  void *Shared =
      mmap(nullptr, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  int &Child = *static_cast<int *>(Shared);
  const auto Task = std::make_unique<IsolatedTask>(
      [&] {
        Child = getpid();
        return std::string(MoreThanAPipeHolds);
      },
      1h);
  while (!IsolatedTask::waitForAny(Task)) {
  }
  ASSERT_GT(Child, 0);
  kill(Child, SIGALRM);
  EXPECT_TRUE(outcomeOf(std::move(*Task)) == MoreThanAPipeHolds);
}

TEST(Isolated, LeavesTheHostsFatalErrorHandlerInPlace) {
  const auto Host = [] {
    install_fatal_error_handler([](void *, const char *, bool) { _exit(7); });
    if (toString(survive([] { report_fatal_error("inner"); })) == "inner")
      report_fatal_error("outer");
    return 0;
  };
  EXPECT_EQ(ChildProcess(Host).wait(), 7);
}

TEST(Isolated, NeedsNoExitStatus) {
  const auto Before = std::signal(SIGCHLD, SIG_IGN);
  EXPECT_EQ(outcomeOf(IsolatedTask([] { return std::string("fine"); })), "fine");
  EXPECT_EQ(outcomeOf(IsolatedTask([]() -> std::string { std::abort(); })),
            "error: ended without a result");
  EXPECT_NE(runProgram({{"false"}}), 0);
  std::signal(SIGCHLD, Before);
}

TEST(Isolated, ForkingIsSafeWithOneThread) {
  EXPECT_EQ(outcomeOf(IsolatedTask([] {
              return std::to_string(canForkSafely()) +
                     std::to_string(std::async(std::launch::async, canForkSafely).get());
            })),
            "10");
}

} // namespace
