/// \file
/// The subcommands. Each returns its exit status, or an error, which gives status 2.
#pragma once

#include "llvm/Support/Error.h"

#include "gridfold/Driver/Jobs.h"
#include "gridfold/Report/Report.h"
#include "gridfold/Spirv/Spirv.h"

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
};

llvm::Expected<int> runExplain(const InspectArguments &Options);
llvm::Expected<int> runCheck(const InspectArguments &Options);

/// \p Given is a compiler and its flags, or only flags, or nothing.
llvm::Expected<int> runDoctor(const CommandLine &Given);

/// Parses the words after the program's name, and runs the command that they give.
llvm::Expected<int> runCommandLine(std::vector<std::string> Words);

} // namespace gridfold
