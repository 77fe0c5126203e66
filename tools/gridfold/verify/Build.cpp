#include "Build.h"

#include "Link.h"

#include "gridfold/AMDGPU/ModuleFile.h"
#include "gridfold/Emulator/Program.h"

#include "gridfold/Driver/SpirvSource.h"
#include "gridfold/Passes/Optimize.h"
#include "gridfold/Spirv/Spirv.h"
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

class Builder {
public:
  Builder(const Plan &P, const VerifyOptions &Options, Workspace &Space)
      : P(P), Options(Options), Space(Space), Link(P.LinkJob) {}

  Expected<std::vector<ModuleDecisions>> build() {
    Plan FirstArchitecture = P;
    for (SourceUnit &Unit : FirstArchitecture.Units)
      Unit.DeviceJobs.resize(1);
    auto Files = openExchange(Options.Build, FirstArchitecture, Space);
    if (!Files)
      return Files.takeError();

    for (const auto &[Index, Unit] : enumerate(P.Units))
      if (Error E = compileUnit(Unit, Index, *Files))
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
    auto M = readModule(Path, Context);
    if (!M)
      return M.takeError();
    divertPrintf(**M);
    return writeFile(Path, [&](raw_ostream &OS) {
      WriteBitcodeToFile(**M, OS, /*ShouldPreserveUseListOrder=*/true);
    });
  }

  /// \p Job would compile the source, and \p Bitcode is what its front end made.
  Error optimizeStock(const CommandLine &Job, const std::string &Bitcode, const std::string &Stem) {
    if (Error E = divertPrintfIn(Bitcode))
      return E;
    return run(asBitcodeJob(fromBitcode(Job, Bitcode), Stem + ".stock.bc"), "optimising");
  }

  Error compileDevice(const CommandLine &Job, const std::string &Stem) {
    const std::string Bitcode = Stem + ".bc";
    if (Error E = run(
            withFlags(asBitcodeJob(Job, Bitcode), {"-disable-llvm-passes", "-emit-llvm-uselists"}),
            "compiling"))
      return E;
    if (Error E = optimizeStock(Job, Bitcode, Stem))
      return E;
    return run(withFlags(asBitcodeJob(fromBitcode(Job, Bitcode), Stem + ".gridfold.bc"),
                         {"-fpass-plugin=" + Options.Build.Plugin}),
               "optimising with gridfold");
  }

  /// Stock is the direct build for the proxy, and gridfold's is the trip through SPIR-V to it.
  Error compileThroughSpirv(const CommandLine &Job, const std::string &Stem,
                            const Exchange &Files) {
    SpirvSource Source(Job, Options.Build, P, Space);
    if (Error E = run(asBitcodeJob(Job, Stem + ".bc"), "compiling"))
      return E;
    if (Error E = Source.addFactsAndVariants(Stem + ".bc", Files))
      return E;
    // A source without kernels is never loaded.
    if (Source.proxyJob().empty())
      return Error::success();
    if (Error E = optimizeStock(Source.proxyJob(), Source.proxyBitcode(), Stem))
      return E;
    if (Error E = exportSpirv(Stem + ".bc", Stem + ".spv"))
      return E;
    ImportOptions Import;
    for (const auto &[Flag, Value] : zip(Source.proxyJob(), drop_begin(Source.proxyJob()))) {
      if (Flag == "-target-cpu")
        Import.Cpu = Value;
      else if (Flag == "-mlink-builtin-bitcode")
        Import.Libraries.push_back(Value);
    }
    LLVMContext Context;
    auto M = importSpirv({contentsOrEmpty(Stem + ".spv"), "SPIR-V"}, Import, Context);
    if (!M)
      return M.takeError();
    divertPrintf(**M);
    optimizeModule(**M, /*Level=*/3, {});
    return writeModule(**M, Stem + ".gridfold.bc");
  }

  Error compileUnit(const SourceUnit &Unit, size_t Index, const Exchange &Files) {
    const std::string Stem = Space.path(Twine(Index));
    const std::string Plugin = "-fpass-plugin=" + Options.Build.Plugin;
    const CommandLine &Device = Unit.DeviceJobs.front();
    if (Error E = isSpirvFrontEnd(Device) ? compileThroughSpirv(Device, Stem, Files)
                                          : compileDevice(Device, Stem))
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
      std::ranges::replace(Job, replaceValue(Device, "-o", ""),
                           Space.path(Twine(Index) + "." + Build + ".bc"));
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
    std::ranges::replace(Link, replaceValue(Job, "-o", Object), Object);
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
