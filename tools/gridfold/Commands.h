/// \file
/// The subcommands. Each returns its exit status, or an error, which gives status 2.
#pragma once

#include "gridfold/Driver/Launcher.h"
#include "gridfold/Report/Report.h"
#include "gridfold/Spirv/Spirv.h"

// NOLINTNEXTLINE(readability-identifier-naming): CLI11's name.
namespace CLI {
class App;
}

namespace gridfold {

inline constexpr int BadUsageOrInput = 2;

struct OptArguments {
  std::string Input;
  std::string Output;
  std::string Cpu;
  std::string Facts;
  /// 0 runs gridfold's own pipeline only.
  unsigned Level = 0;
  bool Text = false;
  bool NoTrials = false;
  ImportOptions Import;
};
llvm::Expected<int> runOpt(const OptArguments &Arguments);
llvm::Expected<int> runImport(const OptArguments &Arguments);

struct CompareArguments {
  std::string Before;
  std::string After;
  OutputOptions Output;
};
llvm::Expected<int> runCompare(const CompareArguments &Arguments);

struct InspectArguments {
  std::vector<std::string> Inputs;
  /// For SPIR-V. Its processor is also that of IR which names none.
  ImportOptions Import;
  /// Patterns; see KernelFilter. `explain` takes any function that matches, and not only kernels.
  std::vector<std::string> Kernels;
  /// Rules whose findings are errors, and rules whose findings are left out.
  std::vector<std::string> Deny;
  std::vector<std::string> Allow;
  OutputOptions Output;
  bool All = false;
  std::string Sarif;
  /// As in SurveyOptions.
  std::string Database;
  unsigned Jobs = 0;
};

llvm::Expected<int> runExplain(const InspectArguments &Options);
llvm::Expected<int> runCheck(const InspectArguments &Options);

struct SurveyOptions {
  /// What `cc --report` wrote, in place of a Database.
  std::vector<std::string> Reports;
  /// compile_commands.json, or the directory that has it.
  std::string Database;
  std::string FactsOut;
  /// 0 for one on each core.
  unsigned Jobs = 0;
  /// Each command of the database takes the place of its Command.
  LauncherOptions Build;
  OutputOptions Output;
};
/// A file that fails is reported and passed over. It is an error only if all of them do.
llvm::Expected<int> runSurvey(const SurveyOptions &Given);

void printManualPage(const CLI::App &Root, llvm::raw_ostream &OS);
/// For bash, and for zsh after `bashcompinit`.
void printCompletion(const CLI::App &Root, llvm::raw_ostream &OS);

/// \p Given is a compiler and its flags, or only flags, or nothing.
llvm::Expected<int> runDoctor(const CommandLine &Given);

/// Parses the words after the program's name, and runs the command that they give.
llvm::Expected<int> runCommandLine(std::vector<std::string> Words);

} // namespace gridfold
