/// \file
/// What `gridfold verify` found.
#pragma once

#include "Build.h"

namespace gridfold {

/// Each name counts once, however many files and processes have it.
struct RunCoverage {
  /// \p Registered has a symbol on each line.
  static RunCoverage of(const Verification &Run, llvm::StringRef Registered);

  size_t Kernels = 0, KernelsLaunched = 0, KernelsRun = 0, Variants = 0;
  /// The variants that no compared launch took, without their units' tags.
  std::vector<std::string> NotRun = {};
};

struct VerificationReport {
  Verification Run;
  RunCoverage Ran;
  BuildSummary Build;
  int ProgramStatus = 0;
  /// If not empty, the host code itself behaves differently with gridfold.
  std::string WhyDifferent;
  bool RanMachineCode = false;
  /// Its originals were compared with nothing.
  bool WasBuilt = false;

  /// The program aborted, as its own checks do when they find the work missing that was left out.
  bool failedOnSample() const;
  Sameness verdict() const;
  size_t findings() const;
  std::string describeCoverage() const;
};

llvm::json::Value toJSON(const VerificationReport &Report);
void printVerification(const VerificationReport &Report, llvm::raw_ostream &OS);

Report reportOf(const VerificationReport &Verified);

} // namespace gridfold
