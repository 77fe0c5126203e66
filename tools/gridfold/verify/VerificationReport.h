/// \file
/// What `gridfold verify` found.
#pragma once

#include "Build.h"

namespace gridfold {

struct VerificationReport {
  Verification Run;
  BuildSummary Build;
  int ProgramStatus = 0;
  /// If not empty, the host code itself behaves differently with gridfold.
  std::string WhyDifferent;
  bool RanMachineCode = false;

  /// The program aborted, as its own checks do when they find the work missing that was left out.
  bool failedOnSample() const;
  Sameness verdict() const;
  std::string describeCoverage() const;
};

llvm::json::Value toJSON(const VerificationReport &Report);
void printVerification(const VerificationReport &Report, llvm::raw_ostream &OS);

Report reportOf(const VerificationReport &Verified);

} // namespace gridfold
