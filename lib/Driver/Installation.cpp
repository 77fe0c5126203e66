#include "gridfold/Driver/Installation.h"

#include "gridfold/Support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace gridfold {

std::string identifyCompiler(StringRef Output) {
  std::string Identity;
  for (StringRef Line : split(Output, '\n'))
    if (Identity.empty() ? Line.contains("clang version ") : Line.starts_with("Build config: "))
      Identity += (Identity.empty() ? "" : ", ") + Line.trim().str();
  return Identity;
}

Installation Installation::own() {
  const std::string Program = sys::fs::getMainExecutable("gridfold", nullptr);
  return {sys::path::parent_path(sys::path::parent_path(Program)).rtrim('/').str()};
}

std::string Installation::compilerVersion() const {
  return contentsOrEmpty(Root + "/lib/GridFold.compiler");
}

std::vector<Installation> Installation::otherBuilds() const {
  std::vector<Installation> Builds;
  // What another release of gridfold left there may not know this one's options.
  for (const std::string &Path : filesIn(Root + "/lib/gridfold"))
    if (sys::path::filename(Path).starts_with(GRIDFOLD_VERSION "-") &&
        sys::fs::can_execute(Installation{Path}.Program))
      Builds.push_back({Path});
  return Builds;
}

} // namespace gridfold
