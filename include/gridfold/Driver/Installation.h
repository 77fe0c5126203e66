/// \file
/// Where gridfold's own files are. They are found from the program, so the tree can be moved.
///
/// A tree holds the build for one compiler. Builds for others are whole trees of their own under
/// its lib/gridfold/; see cmake/Install.cmake.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace gridfold {

/// The lines of clang's `--version` or `-###` output that tell one build of it from another: its
/// vendor, version, revision and assertions. Empty if the output is not clang's.
std::string identifyCompiler(llvm::StringRef Output);

struct Installation {
  /// The tree that holds the running program.
  static Installation own();

  /// What the compiler that the plugin was built for said to `--version`.
  std::string compilerVersion() const;
  std::vector<Installation> otherBuilds() const;

  std::string Root;
  std::string Program = Root + "/bin/gridfold";
  std::string Plugin = Root + "/lib/GridFold.so";
  std::string Runtime = Root + "/lib/libGridFoldRuntime.so";
  std::string Recorder = Root + "/lib/libGridFoldRecorder.so";
  /// Clang's flags for Debian 12's HIP packages.
  std::string DebianConfig = Root + "/share/gridfold/debian.cfg";
};

} // namespace gridfold
