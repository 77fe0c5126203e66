#include "Hints.h"

#include "gridfold/HIPHost/HostCode.h"
#include "gridfold/Support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"

#include <unistd.h>

using namespace llvm;

namespace gridfold {
namespace {

/// The host's front end alone, with source lines, and as if optimising so that calls can be
/// inlined.
CommandLine frontEndOnly(const SourceUnit &Unit, StringRef Output) {
  CommandLine Job = asBitcodeJob(Unit.HostJob, Output);
  append_values(Job, "-O2", "-disable-llvm-passes", "-debug-info-kind=line-tables-only");
  // Clang registers kernels only if it has a binary to register them in.
  if (is_contained(Unit.HostJob, "-fcuda-include-gpubinary"))
    append_values(Job, "-fcuda-include-gpubinary", "/dev/null");
  return Job;
}

Error readUnit(const SourceUnit &Unit, const Exchange &Files, StringRef Bitcode) {
  if (runProgram({frontEndOnly(Unit, Bitcode)}) != 0)
    return makeError("the front end failed");
  LLVMContext Context;
  SMDiagnostic Problem;
  const std::unique_ptr<Module> M = parseIRFile(Bitcode, Problem, Context);
  if (!M)
    return makeError(Problem.getMessage());
  return Files.putLaunches(Unit.Source, readLaunches(*M));
}

} // namespace

Error startReadingLaunches(ArrayRef<SourceUnit> Units, const Exchange &Files, Workspace &Space) {
  if (Units.empty())
    return Error::success();
  std::vector<int> Locks;
  for (const SourceUnit &Unit : Units)
    if (Error E = Files.announceLaunches(Unit.Source).moveInto(Locks.emplace_back()))
      return E;
  Space.inBackground([&] {
    for (const auto &[Unit, Lock] : zip_equal(Units, Locks)) {
      // Whoever waits for these launches reports that they are missing.
      consumeError(readUnit(Unit, Files, Space.path("host.bc")));
      close(Lock);
    }
  });
  for_each(Locks, close);
  return Error::success();
}

} // namespace gridfold
