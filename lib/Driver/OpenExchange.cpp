/// \file
/// What the plugin is told: the user's options, and each source's launches.
#include "gridfold/Driver/Launcher.h"

#include "gridfold/HIPHost/HostCode.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/xxhash.h"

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

/// They are read in order, beside whatever runs next. A compile that a cache answers never waits.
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

/// With -fgpu-rdc, two sources may make different variants of one kernel, so their names differ by
/// clang's id for the compilation unit. If clang gives none, all that decides the code stands in.
uint64_t tagOf(const SourceUnit &Unit) {
  if (!is_contained(Unit.HostJob, "-fgpu-rdc"))
    return 0;
  for (const std::string &Word : reverse(Unit.HostJob))
    if (Word.starts_with("-cuid="))
      return xxh3_64bits(Word + valueOf(Unit.HostJob, "-main-file-name").str()) | 1;
  return xxh3_64bits(join(asBitcodeJob(Unit.HostJob, ""), " ")) | 1;
}

} // namespace

Expected<Facts> checkOptions(const LauncherOptions &Options) {
  if (Error E = KernelFilter::create(Options.Only, Options.Skip).takeError())
    return E;
  if (Options.Facts.empty())
    return Facts();
  if (!sys::fs::is_regular_file(Options.Facts) &&
      (Options.Facts == "-" || sys::fs::exists(Options.Facts)))
    return fileError(Options.Facts, "the facts must be in a regular file");
  auto Known = readFacts(Options.Facts);
  if (Known)
    for (const std::string &Warning : Known->Warnings)
      errs() << "gridfold: warning: " << Warning << '\n';
  return Known;
}

Expected<Exchange> openExchange(const LauncherOptions &Options, const Plan &P, Workspace &Space,
                                bool HostsComeFirst) {
  if (!sys::fs::exists(Options.Plugin))
    return makeError("the plugin " + Options.Plugin + " is missing");
  ExchangeSettings Settings{Options.Only, Options.Skip, {}, !Options.Report.empty(), Options.Facts};
  Settings.MinGain = Options.MinGain;
  Settings.LinkFollows = P.LeavesBitcode;
  Settings.GraphsAreFixed = Options.GraphsAreFixed;
  Settings.FusesFreely = any_of(P.Jobs, [](const CommandLine &Job) {
    return isAmdgcnFrontEnd(Job) && is_contained(Job, "-ffp-contract=fast");
  });
  // Every job must see the same facts, even if a recording ends meanwhile.
  if (!Options.Facts.empty()) {
    Settings.FactsCopy = Space.path("facts");
    if (std::error_code EC = sys::fs::copy_file(Options.Facts, Settings.FactsCopy))
      return fileError(Options.Facts, "cannot copy: " + EC.message());
  }
  for (const SourceUnit &Unit : P.Units) {
    Settings.Units.push_back({Unit.Source, Unit.DeviceJobs.size(), tagOf(Unit)});
    for (const CommandLine &Job : reverse(Unit.DeviceJobs))
      if (!P.CompilesToSpirv)
        Settings.Units.back().TrialJobs.push_back(
            withFlags(asBitcodeJob(Job, "/dev/null"), {"-fpass-plugin=" + Options.Plugin}));
  }
  auto Files = Exchange::create(Space.directory(), std::move(Settings));
  if (!Files || HostsComeFirst)
    return Files;
  if (Error E = startReadingLaunches(P.Units, *Files, Space))
    return E;
  return Files;
}

} // namespace gridfold
