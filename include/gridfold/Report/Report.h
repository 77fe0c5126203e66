/// \file
/// The one model behind the text, JSON, SARIF and HTML of a report on kernels.
#pragma once

#include "gridfold/Diagnose/Notes.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Launch/Launch.h"
#include "gridfold/Report/Comparison.h"

namespace gridfold {

/// A kernel, or another function that there is something to say about.
struct ReportRow {
  std::string Name = {};
  std::string Processor = {};
  /// The file that it was read or compiled from.
  std::string Input = {};
  std::optional<KernelFigures> Before = {};
  std::optional<KernelFigures> After = {};
  /// Of a comparison, if there was one.
  std::string Verdict = {};
  std::vector<Note> Notes = {};
  std::vector<LaunchSite> Sites = {};
  /// For a kernel that was run: the instructions without and with gridfold.
  std::vector<uint64_t> Executed = {};
};

struct Report {
  /// The command that made it, such as "check".
  std::string Title = {};
  std::vector<ReportRow> Rows = {};
  /// About the report as a whole.
  std::vector<std::string> Remarks = {};
  /// The lines with which it opens; see Summary.h.
  std::vector<std::string> Opening = {};

  /// Adds the notes to the rows of their functions, or to new rows.
  void add(const ModuleNotes &Module, llvm::StringRef Input);
  void append(Report Other);
  /// Adds the findings in each row's figures, and drops the notes that those contradict. Where
  /// \p HasReadIR, the findings that the IR shows better are left out.
  void addFigureNotes(bool HasReadIR);
  /// It is an error if the filter leaves nothing.
  llvm::Error keepOnly(const KernelFilter &Filter);
  /// Puts the gravest and dearest notes first, and their rows too.
  void sortByCost();
  size_t count(Severity Level) const;
};

inline constexpr llvm::StringLiteral NoLinesRemark =
    "There is no debug information; compiling with -gline-tables-only would add lines and inlined "
    "calls.";

/// The findings in what the back end made of a kernel.
std::vector<Note> checkFigures(const KernelFigures &K);
/// The same, without those that the IR shows better.
std::vector<Note> explainFigures(const KernelFigures &K);

Report reportOf(const Comparison &Rows);

llvm::json::Value toJSON(const Report &R);
bool fromJSON(const llvm::json::Value &J, Report &R, llvm::json::Path P);

void printOpening(llvm::ArrayRef<std::string> Lines, llvm::raw_ostream &OS);
/// By kernel. Unless \p ShowsAll, details are only named, and so are the frames inside libraries.
void printExplanation(const Report &R, bool ShowsAll, llvm::raw_ostream &OS);
/// One compiler-style diagnostic for each note.
void printFindings(const Report &R, llvm::raw_ostream &OS);
llvm::json::Value toSarif(const Report &R);
/// A page that needs no other file.
void printPage(const Report &R, llvm::raw_ostream &OS);

/// Where a command's results go, as `--json` and `--html` say.
struct OutputOptions {
  bool Json = false;
  std::string Html;
};

/// Writes the page if one is asked for, and then the JSON or the text to standard output.
llvm::Error publish(const OutputOptions &To, llvm::function_ref<Report()> Page,
                    llvm::function_ref<llvm::json::Value()> Json,
                    llvm::function_ref<void(llvm::raw_ostream &)> Text);

} // namespace gridfold
