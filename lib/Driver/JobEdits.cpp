#include "JobEdits.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace gridfold {

// The other front end reads the launches at -O2, and hints must not depend on which one does.
// Bitcode, sanitisers and OpenMP's offloading would keep the source lines that only gridfold wants,
// and a timer would count the wait.
bool canWait(const SourceUnit &Unit) {
  return is_contained(Unit.HostJob, "-emit-obj") && hasWord(Unit.HostJob, "^-O(2|3|fast)$") &&
         !hasWord(Unit.HostJob,
                  "^-O[01gsz]?$|^--offload-targets|^-f(time-|embed-|sanitize=|openmp-targets)");
}

std::string makeWait(CommandLine &HostJob) {
  // This names the default format. Its one effect is that the IR has source lines, for which no
  // debug information is written.
  HostJob.insert(HostJob.begin() + 2, {"-opt-record-format", "yaml"});
  const StringRef Flag = binaryFlagOf(HostJob);
  return Flag.empty() ? "" : replaceValue(HostJob, Flag, "/dev/null");
}

// It has source lines, and is as if optimising so that calls can be inlined.
CommandLine frontEndOnly(const SourceUnit &Unit, StringRef Output) {
  CommandLine Job = asBitcodeJob(Unit.HostJob, Output);
  append_values(Job, "-O2", "-disable-llvm-passes", "-debug-info-kind=line-tables-only");
  // Clang registers kernels only if it has a binary to register them in.
  if (const StringRef Flag = binaryFlagOf(Unit.HostJob); !Flag.empty())
    append_values(Job, Flag.str(), "/dev/null");
  return Job;
}

bool linksMoreObjects(const Plan &P, const CommandLine &DeviceJob, const Workspace &Space) {
  const StringRef Object = valueOf(DeviceJob, "-o");
  // Passes that come after ours would miss the trials' code, and so would the back end's reports.
  for (const auto &[Before, Word] : zip(DeviceJob, drop_begin(DeviceJob)))
    if ((Before == "-mllvm" && !StringRef(Word).ltrim('-').starts_with("amd")) ||
        (Word.starts_with("-fpass-plugin=") && !Word.ends_with("/GridFoldKeepIr.so")))
      return false;
  return is_contained(DeviceJob, "-emit-obj") && Object.starts_with(Space.directory()) &&
         !hasWord(DeviceJob, "^-(load|stack-usage-file|stats-file|f(sanitize|embed|merge-func))") &&
         any_of(P.Jobs, [&](const CommandLine &Link) {
           return is_contained(Link, "elf64_amdgpu") && is_contained(Link, Object) &&
                  !hasWord(Link, "no-dependent-libraries");
         });
}

// With -fgpu-rdc, two sources may make different variants of one kernel, so their names differ by
// clang's id for the compilation unit. If clang gives none, all that decides the code stands in.
uint64_t tagOf(const SourceUnit &Unit) {
  if (!is_contained(Unit.HostJob, "-fgpu-rdc"))
    return 0;
  for (const std::string &Word : reverse(Unit.HostJob))
    if (Word.starts_with("-cuid="))
      return xxh3_64bits(Word + valueOf(Unit.HostJob, "-main-file-name").str()) | 1;
  return xxh3_64bits(join(asBitcodeJob(Unit.HostJob, ""), " ")) | 1;
}

} // namespace gridfold
