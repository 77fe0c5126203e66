#include "Build.h"

#include "Link.h"

#include "gridfold/Exec/Program.h"
#include "gridfold/Launcher/Hints.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IRReader/IRReader.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace gridfold {
namespace {

/// \p Job, reading \p Bitcode that already has the device libraries in it.
CommandLine fromBitcode(CommandLine Job, const std::string &Bitcode) {
  Job.back() = Bitcode;
  replaceValue(Job, "-x", "ir");
  for (auto It = Job.begin(); It != Job.end();)
    It = *It == "-mlink-builtin-bitcode" || *It == "-mlink-bitcode-file" ? Job.erase(It, It + 2)
                                                                         : It + 1;
  return Job;
}

class Builder {
public:
  Builder(const Plan &P, const VerifyOptions &Options, Workspace &Space)
      : P(P), Options(Options), Space(Space), Link(P.LinkJob) {}

  Expected<std::vector<ModuleDecisions>> build() {
    ExchangeSettings Settings = exchangeSettings(Options.Build, P);
    for (UnitSettings &Unit : Settings.Units)
      Unit.Architectures = 1;
    auto Files = Exchange::create(Space.directory(), Settings);
    if (!Files)
      return Files.takeError();
    if (Error E = startReadingLaunches(P.Units, *Files, Space))
      return E;
    for (const auto &[Index, Unit] : enumerate(P.Units))
      if (Error E = compileUnit(Unit, Index))
        return fileError(Unit.Source, std::move(E));
    for (const CommandLine &Job : P.OtherCompileJobs)
      if (Error E = compileHost(Job))
        return fileError(Job.back(), std::move(E));
    if (is_contained(P.Units.front().HostJob, "-fgpu-rdc")) {
      erase(Link, P.BinaryObject);
      if (Error E = linkDevice("stock", {}))
        return E;
      if (Error E = linkDevice("gridfold", {"--load-pass-plugin=" + Options.Build.Plugin}))
        return E;
    }
    if (Error E =
            linkForCpu(Link, Objects, Options.Runtime, P.Units.front().HostJob.front(), Space))
      return E;
    return Files->decisions("");
  }

private:
  Error run(CommandLine Job, const Twine &What) {
    if (Space.run({std::move(Job), {{ExchangeVariable.str(), Space.directory()}}, "", ""}) != 0)
      return makeError(What + " failed");
    return Error::success();
  }

  static Error divertPrintfIn(const std::string &Path) {
    LLVMContext Context;
    SMDiagnostic Problem;
    const std::unique_ptr<Module> M = parseIRFile(Path, Problem, Context);
    if (!M)
      return makeError(Problem.getMessage());
    divertPrintf(*M);
    return writeFile(Path, [&](raw_ostream &OS) {
      WriteBitcodeToFile(*M, OS, /*ShouldPreserveUseListOrder=*/true);
    });
  }

  Error compileUnit(const SourceUnit &Unit, size_t Index) {
    const std::string Stem = Space.path(Twine(Index));
    const std::string Plugin = "-fpass-plugin=" + Options.Build.Plugin;
    const CommandLine &Device = Unit.DeviceJobs.front();
    const CommandLine Optimize = fromBitcode(Device, Stem + ".bc");
    if (Error E = run(withFlags(asBitcodeJob(Device, Stem + ".bc"),
                                {"-disable-llvm-passes", "-emit-llvm-uselists"}),
                      "compiling"))
      return E;
    if (Error E = divertPrintfIn(Stem + ".bc"))
      return E;
    if (Error E = run(asBitcodeJob(Optimize, Stem + ".stock.bc"), "optimising"))
      return E;
    if (Error E = run(withFlags(asBitcodeJob(Optimize, Stem + ".gridfold.bc"), {Plugin}),
                      "optimising with gridfold"))
      return E;
    if (Error E = writeFile(Stem + ".binary",
                            [&](raw_ostream &OS) { OS << UnitMarker << Index << '\0'; }))
      return E;
    CommandLine Host = withFlags(Unit.HostJob, {Plugin});
    replaceValue(Host, "-fcuda-include-gpubinary", Stem + ".binary");
    return compileHost(std::move(Host));
  }

  /// Links the units' device code as the driver would, into unit 0. The executor places LDS itself.
  Error linkDevice(StringRef Build, CommandLine Flags) {
    CommandLine Job = P.DeviceLinkJob;
    for (const auto &[Index, Unit] : enumerate(P.Units)) {
      CommandLine Device = Unit.DeviceJobs.front();
      replace(Job, replaceValue(Device, "-o", ""), Space.path(Twine(Index) + "." + Build + ".bc"));
    }
    const std::string Output = Space.path("linked");
    replaceValue(Job, "-o", Output);
    append_values(Flags, "--save-temps=opt", "--lto-emit-asm", "--lto-partitions=1",
                  "-mllvm=-amdgpu-enable-lower-module-lds=0");
    if (Space.run({withFlags(Job, Flags)}) != 0)
      return makeError("linking the device code failed");
    return errorCodeToError(
        sys::fs::rename(Output + ".0.4.opt.bc", Space.path("0." + Build + ".bc")));
  }

  Error compileHost(CommandLine Job) {
    const std::string &Object = Objects.emplace_back(Space.path(Twine(Objects.size()) + ".o"));
    replace(Link, replaceValue(Job, "-o", Object), Object);
    return run(std::move(Job), "compiling");
  }

  const Plan &P;
  const VerifyOptions &Options;
  Workspace &Space;
  CommandLine Link;
  std::vector<std::string> Objects;
};

} // namespace

Expected<std::vector<ModuleDecisions>> buildForCpu(const Plan &P, const VerifyOptions &Options,
                                                   Workspace &Space) {
  return Builder(P, Options, Space).build();
}

} // namespace gridfold
