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

  /// \p T has JsonFields.
  template <typename T> struct Result : T {
    std::string Failure = {};
  };
  /// Lets \p Change work on the result of each command that has not failed and that \p IsWanted.
  /// It runs in a process of its own, in the command's directory. A terminal shows the progress of
  /// \p Step.
  template <typename T>
  void update(llvm::StringRef Step, std::vector<Result<T>> &All, auto Change,
              std::type_identity_t<bool (*)(const T &)> IsWanted = nullptr) const {
    std::vector<size_t> Wanted;
    for (const auto &[Index, Each] : llvm::enumerate(All))
      if (Each.Failure.empty() && (!IsWanted || IsWanted(Each)))
        Wanted.push_back(Index);
    const auto Do = [&](size_t Index) -> llvm::Expected<llvm::json::Value> {
      if (llvm::Error E = Change(Commands[Index], All[Index]))
        return E;
      return fieldsToJSON<T>(All[Index]);
    };
    forEach(Step, Wanted, Do, [&](size_t Index, llvm::Expected<llvm::json::Value> Reply) {
      llvm::json::Path::Root Problem;
      All[Index] = {};
      if (Reply)
        fieldsFromJSON<T>(*Reply, All[Index], Problem);
      else
        All[Index].Failure = toString(Reply.takeError());
    });
  }

  using Work = llvm::function_ref<llvm::Expected<llvm::json::Value>(size_t)>;
  void forEach(llvm::StringRef Step, llvm::ArrayRef<size_t> Wanted, Work Do,
               llvm::function_ref<void(size_t, llvm::Expected<llvm::json::Value>)> Take) const;

  std::vector<CompileCommand> Commands;
  unsigned Jobs;
  std::unique_ptr<Workspace> Space;
};

/// \p Path, which the compiler of \p Command gave, from the root.
std::string absolutePath(const CompileCommand &Command, llvm::StringRef Path);

} // namespace gridfold
