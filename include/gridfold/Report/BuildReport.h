/// \file
/// What one `gridfold cc` command did, for `--report` and `--verbose`.
#pragma once

#include "gridfold/Report/Summary.h"
#include "gridfold/Variants/Decisions.h"

#include "llvm/Support/MemoryBuffer.h"

namespace gridfold {

struct BuildReport {
  /// If not empty, the compiler ran without gridfold.
  std::string WhyPlain = {};
  std::vector<LaunchSite> Sites = {};
  /// For each source, the decisions on each architecture.
  std::vector<std::vector<ModuleDecisions>> Sources = {};
  /// About the kernels as they are in the output.
  std::vector<ModuleNotes> Notes = {};
  /// See LaunchManifest.
  std::vector<LaunchSite> Unread = {};
};

/// The form in which one process hands it to another.
template <> struct JsonFields<BuildReport> {
  static void visit(auto &V, auto Visit) {
    Visit("why_plain", V.WhyPlain);
    Visit("sites", V.Sites);
    Visit("sources", V.Sources);
    Visit("notes", V.Notes);
    Visit("unread", V.Unread);
  }
};

/// The fields of `compare --json`, with the guards, the reasons and the launch sites.
llvm::json::Value toJSON(const BuildReport &Report);
Summary summaryOf(const BuildReport &Report);
void printBuildReport(const BuildReport &Report, llvm::raw_ostream &OS);
/// The table of each source, with each kernel as its launches would get it.
void printGains(const BuildReport &Report, llvm::raw_ostream &OS);
/// One line for each kernel that is left alone, and for each variant.
void printDecisions(const BuildReport &Report, llvm::StringRef Prefix, llvm::raw_ostream &OS);

Report explanationOf(const BuildReport &Build);

/// As text to "-" or a ".txt" file, as a page to a ".html" file, and else as JSON.
llvm::Error saveBuildReport(const BuildReport &Build, llvm::StringRef Path);
/// From the JSON, which is also added to \p Sum.
llvm::Expected<Report> readSavedExplanation(std::unique_ptr<llvm::MemoryBuffer> File, Summary &Sum);

/// A directory stands for the reports that `cc --report` left in it.
llvm::Expected<std::vector<std::string>> expandReports(llvm::ArrayRef<std::string> Paths);

} // namespace gridfold
