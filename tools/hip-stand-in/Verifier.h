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
  /// \p Picked is the kernel that the host's guard chose.
  void launch(DeviceUnit &Unit, llvm::StringRef Picked, const hipLaunchConfig_t &Launch,
              void *const *Arguments);
  /// Ends the program.
  [[noreturn]] void giveUp(const llvm::Twine &Why);
  void save();

private:
  /// Nothing if the launch is not in the sample.
  std::optional<LaunchComparison> judge(DeviceUnit &Unit, llvm::StringRef Picked,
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
