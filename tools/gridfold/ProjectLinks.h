/// \file
/// Stands in for the device links of `-fgpu-rdc`, which a compilation database does not list. Each
/// file is linked with the files that define what its device code names.
#pragma once

#include "Project.h"

#include "llvm/IR/Module.h"

#include <deque>

namespace gridfold {

/// One command's device code for one GPU.
struct LinkInput {
  std::string Path;
  std::string Processor;
  /// From 0 to 3.
  uint64_t Level = 0;
};
GRIDFOLD_DECLARE_JSON(LinkInput)

inline bool isForLink(const CommandLine &Job) {
  return isAmdgcnFrontEnd(Job) && llvm::is_contained(Job, "-fgpu-rdc");
}
/// Keeps what such a job wrote.
llvm::Error keepForLink(const CommandLine &Job, llvm::StringRef Bitcode, const Project &Whole,
                        std::vector<LinkInput> &Into);

class ProjectLinks {
public:
  /// Calls \p Visit with a command, its result, and its code for one GPU as a link leaves it, with
  /// its own kernels only. A result has its inputs in `ForLink`.
  template <typename T>
  static void update(const Project &Whole, std::vector<Project::Result<T>> &All, auto Visit) {
    ProjectLinks Links;
    for (const auto &[Command, Own] : llvm::zip_equal(Whole.Commands, All))
      for (const LinkInput &Input : Own.ForLink)
        Links.add(Command, Input);
    const auto Link = [&](const CompileCommand &C, T &Own) -> llvm::Error {
      for (const LinkInput &Input : Own.ForLink)
        if (auto E = Links.link(C, Input, [&](llvm::Module &M) { Visit(C, Own, M, Input); }))
          return E;
      return llvm::Error::success();
    };
    Whole.update("Linking", All, Link, [](const T &Own) { return !Own.ForLink.empty(); });
  }

private:
  struct Definition {
    std::string Source;
    LinkInput Input;
  };
  void add(const CompileCommand &Command, const LinkInput &Input);
  llvm::Error link(const CompileCommand &Command, const LinkInput &Input,
                   llvm::function_ref<void(llvm::Module &)> Visit) const;
  llvm::Error resolve(llvm::Module &M, llvm::StringRef Source, llvm::StringRef Processor) const;

  std::deque<Definition> Files;
  /// By symbol.
  llvm::StringMap<llvm::SmallVector<const Definition *, 1>> Definitions;
};

} // namespace gridfold
