/// \file
/// Judges a program's launches, and saves the verdicts where `gridfold verify` finds them.
#pragma once

#include "DeviceUnit.h"
#include "gridfold/Emulator/CompareRuns.h"

#include <atomic>
#include <chrono>

namespace gridfold {

class Verifier {
public:
  static std::unique_ptr<Verifier> fromEnvironment();
  explicit Verifier(VerifySettings Settings);

  /// For the coverage.
  void noteKernel(DeviceUnit &Unit, llvm::StringRef Name);
  void load(DeviceUnit &Unit);
  /// \p Chosen is the kernel that the host's guard chose, and \p Stock the one that the program
  /// asked for, if that is registered.
  void launch(const Symbol *Stock, const Symbol &Chosen, const hipLaunchConfig_t &Launch,
              void *const *Arguments);
  /// Ends the program.
  [[noreturn]] void giveUp(const llvm::Twine &Why);
  void save();

  VerifySettings Settings;

private:
  /// Nothing if the launch is not in the sample.
  std::optional<LaunchComparison> judge(const Symbol *Stock, const Symbol &Picked,
                                        const hipLaunchConfig_t &Launch, void *const *Arguments,
                                        uint64_t Number);
  /// Takes back the last launch's findings whose only harm is to memory that \p Next passes over.
  void withdrawHarmless(const KernelOf &Next);
  /// Counts a launch towards the sample.
  void noteSampled(llvm::StringRef Symbol, uint64_t Number);
  void stopIfLate();
  [[noreturn]] void stop();

  using Clock = std::chrono::steady_clock;
  Verification Verdicts;
  llvm::StringMap<size_t> IndexOf;
  /// The kernel of the last launch, if that had a new finding.
  std::optional<size_t> LastFaulty;
  /// For each variant, and each kernel that has none: whether it has had its launches.
  llvm::StringMap<bool> IsSampled;
  size_t LeftToSample = 0;
  /// Every launch so far has run to its end.
  bool IsMemoryWhole = true;
  /// When the program is to be stopped because its sample is complete.
  std::atomic<Clock::time_point> SampleEnd = Clock::time_point::max();
  Clock::time_point Deadline;
  Clock::time_point LastSaved;
  const Clock::time_point Born = Clock::now();
};

} // namespace gridfold
