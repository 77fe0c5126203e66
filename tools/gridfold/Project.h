/// \file
/// Does one thing for each command of a compilation database, several at a time.
#pragma once

#include "gridfold/Driver/Launcher.h"

namespace gridfold {

class Project {
public:
  /// \p Database is a compile_commands.json, or its directory. \p Jobs may be 0 for one on each
  /// core. If another build of gridfold serves the project's compiler, this does not return.
  static llvm::Expected<Project> open(const std::string &Database, unsigned Jobs);

  struct Reply {
    llvm::json::Value Value = nullptr;
    std::string Failure = {};
  };
  using Work = llvm::function_ref<llvm::Expected<llvm::json::Value>(const CompileCommand &)>;
  /// Each runs in a process of its own, in the command's directory. A terminal shows the progress
  /// of \p Step.
  std::vector<Reply> forEach(llvm::StringRef Step, Work Do) const;

  std::vector<CompileCommand> Commands;
  unsigned Jobs;
  std::unique_ptr<Workspace> Space;
};

/// \p Path, which the compiler of \p Command gave, from the root.
std::string absolutePath(const CompileCommand &Command, llvm::StringRef Path);

} // namespace gridfold
