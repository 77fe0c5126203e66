/// \file
/// What one `gridfold cc` command did, for `--report` and `--verbose`.
#pragma once

#include "gridfold/Model/Decisions.h"

namespace gridfold {

struct BuildReport {
  /// If not empty, the compiler ran without gridfold.
  std::string WhyPlain;
  std::vector<LaunchSite> Sites;
  /// For each source, the decisions on each architecture.
  std::vector<std::vector<ModuleDecisions>> Sources;
};

/// The fields of `compare --json`, with the guards, the reasons and the launch sites.
llvm::json::Value toJSON(const BuildReport &Report);
void printBuildReport(const BuildReport &Report, llvm::raw_ostream &OS);
/// One line for each kernel that is left alone, and for each variant.
void printDecisions(const BuildReport &Report, llvm::StringRef Prefix, llvm::raw_ostream &OS);

} // namespace gridfold
