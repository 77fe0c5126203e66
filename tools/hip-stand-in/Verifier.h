/// \file
/// Judges a program's launches, and saves the verdicts where `gridfold verify` finds them.
#pragma once

#include "DeviceUnit.h"
#include "gridfold/Emulator/CompareRuns.h"

#include <chrono>

namespace gridfold {

class Verifier {
public:
  static std::unique_ptr<Verifier> fromEnvironment();
  explicit Verifier(VerifySettings Settings);

  const std::string &processor() const { return Settings.Processor; }
  llvm::StringRef directory() const { return Settings.Directory; }
  void load(DeviceUnit &Unit);
  /// \p Chosen is the kernel that the host's guard chose, and \p Stock the one that the program
  /// asked for, if that is registered.
  void launch(const Symbol *Stock, const Symbol &Chosen, const hipLaunchConfig_t &Launch,
              void *const *Arguments);
  /// Ends the program.
  [[noreturn]] void giveUp(const llvm::Twine &Why);
  void save();

private:
  /// Nothing if the launch is not in the sample.
  std::optional<LaunchComparison> judge(const Symbol *Stock, const Symbol &Picked,
                                        const hipLaunchConfig_t &Launch, void *const *Arguments,
                                        uint64_t Number);
  void stopIfLate();

  using Clock = std::chrono::steady_clock;
  VerifySettings Settings;
  Verification Verdicts;
  llvm::StringMap<size_t> IndexOf;
  Clock::time_point Deadline;
  Clock::time_point LastSaved;
};

} // namespace gridfold
