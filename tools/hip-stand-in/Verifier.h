/// \file
/// Judges a program's launches, and saves the verdicts where `gridfold verify` finds them.
#pragma once

#include "gridfold/Emulator/CompareRuns.h"

#include <chrono>

namespace gridfold {

/// One translation unit's device code, loaded when it is first needed.
struct DeviceUnit {
  /// In order of registration.
  unsigned Number = 0;
  /// Its number in the build; nothing for an object that `gridfold verify` did not compile.
  std::optional<unsigned> Built;
  bool IsLoaded = false;
  std::string WhyNotLoaded;
  GlobalAddresses Globals;
  std::unique_ptr<Program> Stock;
  std::unique_ptr<Program> Folded;
};

class Verifier {
public:
  static std::unique_ptr<Verifier> fromEnvironment();
  explicit Verifier(VerifySettings Settings);

  const std::string &processor() const { return Settings.Processor; }
  void load(DeviceUnit &Unit);
  /// \p Picked is the kernel that the host's guard chose.
  void launch(DeviceUnit &Unit, llvm::StringRef Picked, Dispatch Launch);
  /// Ends the program.
  [[noreturn]] void giveUp(const llvm::Twine &Why);
  void save();

private:
  void record(KernelVerdict &Kernel, const LaunchComparison &Result, llvm::StringRef Picked,
              const Dispatch &Launch);
  [[noreturn]] void stop();

  using Clock = std::chrono::steady_clock;
  VerifySettings Settings;
  Verification Verdicts;
  llvm::StringMap<size_t> IndexOf;
  Clock::time_point Start = Clock::now();
  Clock::time_point LastSaved;
};

} // namespace gridfold
