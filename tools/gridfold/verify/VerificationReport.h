/// \file
/// What `gridfold verify` found.
#pragma once

#include "Build.h"

namespace gridfold {

struct VerificationReport {
  Verification Run;
  BuildSummary Build;
  int ProgramStatus = 0;

  Sameness verdict() const;
  std::string describeCoverage() const;
};

llvm::json::Value toJSON(const VerificationReport &Report);
void printVerification(const VerificationReport &Report, llvm::raw_ostream &OS);

Report reportOf(const VerificationReport &Verified);

} // namespace gridfold
