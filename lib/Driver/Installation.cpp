#include "gridfold/Driver/Installation.h"

#include "llvm/Support/Path.h"

using namespace llvm;

namespace gridfold {

Installation::Installation(StringRef Program) {
  const std::string Root = sys::path::parent_path(sys::path::parent_path(Program)).rtrim('/').str();
  Plugin = Root + "/lib/GridFold.so";
  Runtime = Root + "/lib/libGridFoldRuntime.so";
  Recorder = Root + "/lib/libGridFoldRecorder.so";
  DebianConfig = Root + "/share/gridfold/debian12.cfg";
}

} // namespace gridfold
