#include "EarlierJobs.h"

#include "gridfold/HIPHost/HipRuntime.h"
#include "gridfold/HIPHost/HostCode.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "gridfold/Support/Isolated.h"

#include <malloc.h>

using namespace llvm;

namespace gridfold {

static Error putLaunches(Module &M, const Exchange &Files) {
  IsolatedTask Reader([&]() -> Expected<std::string> {
    if (Error E = Files.putLaunches(M.getSourceFileName(), readLaunches(M)))
      return E;
    return "";
  });
  if (Error E = Reader.wait().takeError())
    return fileError(M.getSourceFileName(),
                     "its launches could not be read: " + toString(std::move(E)));
  return Error::success();
}

Error runEarlierJobs(Module &M, const Exchange &Files) {
  auto Earlier = Files.earlierJobs(M.getSourceFileName());
  if (!Earlier)
    return Earlier.takeError();
  if (!Earlier->has_value())
    return Error::success();
  const auto &[Jobs, Binary] = **Earlier;
  // Clang has freed its syntax tree, and the jobs can use that memory.
  malloc_trim(0);
  if (Error E = putLaunches(M, Files))
    return E;
  std::string Diagnostics;
  for (const std::vector<std::string> &Job : Jobs) {
    const ProgramRun Run{.Command = Job, .Errors = Files.directory() + "/job-errors"};
    if (runProgram(Run) != 0)
      return makeError(Files.whyJobFailed());
    Diagnostics += contentsOrEmpty(Run.Errors);
  }
  if (!Binary.empty()) {
    auto Bytes = readFile(Binary);
    if (Error E = Bytes ? embedBinary(M, (*Bytes)->getBuffer()) : Bytes.takeError())
      return E;
  }
  return Files.putEarlierDiagnostics(M.getSourceFileName(), Diagnostics);
}

} // namespace gridfold
