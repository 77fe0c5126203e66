/// \file
/// From the user's options to what the plugin is told.
#include "gridfold/Driver/Launcher.h"

#include "Hints.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace gridfold {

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

Expected<Exchange> openExchange(const LauncherOptions &Options, const Plan &P, Workspace &Space) {
  if (!sys::fs::exists(Options.Plugin))
    return makeError("the plugin " + Options.Plugin + " is missing");
  ExchangeSettings Settings{Options.Only, Options.Skip, {}, !Options.Report.empty(), Options.Facts};
  // Every job must see the same facts, even if a recording ends meanwhile.
  if (!Options.Facts.empty()) {
    Settings.FactsCopy = Space.path("facts");
    if (std::error_code EC = sys::fs::copy_file(Options.Facts, Settings.FactsCopy))
      return fileError(Options.Facts, "cannot copy: " + EC.message());
  }
  for (const SourceUnit &Unit : P.Units) {
    SmallString<128> Path;
    if (sys::fs::real_path(Unit.Source, Path))
      Path = Unit.Source;
    const uint64_t Tag = xxh3_64bits((Path + join(Options.Command, " ")).str()) | 1;
    Settings.Units.push_back(
        {Unit.Source, Unit.DeviceJobs.size(), is_contained(Unit.HostJob, "-fgpu-rdc") ? Tag : 0});
  }
  auto Files = Exchange::create(Space.directory(), std::move(Settings));
  if (!Files)
    return Files;
  if (Error E = startReadingLaunches(P.Units, *Files, Space))
    return E;
  return Files;
}

} // namespace gridfold
