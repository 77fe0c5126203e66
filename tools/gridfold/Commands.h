/// \file
/// The subcommands. Each returns its exit status, or an error, which gives status 2.
#pragma once

#include "llvm/Support/Error.h"

#include "gridfold/Driver/Installation.h"
#include "gridfold/Driver/Jobs.h"
#include "inspect/Inspect.h"

#include <string>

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
};
llvm::Expected<int> runOpt(const OptArguments &Arguments);

llvm::Expected<int> runImport(const OptArguments &Arguments, ImportOptions Options);

struct CompareArguments {
  std::string Before;
  std::string After;
  OutputOptions Output;
};
llvm::Expected<int> runCompare(const CompareArguments &Arguments);

struct InspectArguments {
  InspectOptions Options;
  OutputOptions Output;
  bool All = false;
  std::string Sarif;
};

llvm::Expected<int> runExplain(const InspectArguments &Arguments);
llvm::Expected<int> runCheck(const InspectArguments &Arguments);

/// \p Compiler may be empty, or only flags.
llvm::Expected<int> runDoctor(CommandLine Compiler, const Installation &Own);

/// Parses the words after the program's name, and runs the command that they give.
llvm::Expected<int> runCommandLine(std::vector<std::string> Words, const Installation &Own);

} // namespace gridfold
