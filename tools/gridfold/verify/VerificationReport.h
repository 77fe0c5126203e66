/// \file
/// What `gridfold verify` found.
#pragma once

#include "gridfold/Emulator/Verification.h"
#include "gridfold/Report/Report.h"
#include "gridfold/Variants/Decisions.h"

namespace gridfold {

struct VerificationReport {
  Verification Run;
  std::vector<ModuleDecisions> Decisions;
  int ProgramStatus = 0;

  Sameness verdict() const;
};

llvm::json::Value toJSON(const VerificationReport &Report);
void printVerification(const VerificationReport &Report, llvm::raw_ostream &OS);

Report reportOf(const VerificationReport &Verified);

} // namespace gridfold
