#include "Build.h"

#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace gridfold {
namespace {

constexpr StringLiteral SpirvArchitecture = "amdgcnspirv";
/// For the findings. It changes no code.
constexpr StringLiteral Lines = "-gline-tables-only";

std::string architectureOf(const CommandLine &Job) {
  return isSpirvFrontEnd(Job) ? SpirvArchitecture.str()
                              : StringRef(processorOf(Job)).split(':').first.str();
}

/// The first that \p Words name and that has a job. The driver sorts its jobs by name, so they do
/// not show the user's order. Empty if the architectures come from elsewhere.
std::string firstArchitecture(ArrayRef<std::string> Words, ArrayRef<CommandLine> Jobs) {
  for (StringRef Word : Words) {
    if (Word.consume_front("@") || Word.consume_front("--config=")) {
      if (std::string Found = firstArchitecture(splitCommand(contentsOrEmpty(Word)), Jobs);
          !Found.empty())
        return Found;
    } else if (Word.consume_front("--offload-arch=") || Word.consume_front("--cuda-gpu-arch=") ||
               Word.consume_front("--amdgpu-target=")) {
      for (StringRef Name : split(Word, ','))
        if (is_contained(map_range(Jobs, architectureOf), Name.split(':').first))
          return Name.str();
    }
  }
  return "";
}

/// The command, for the CPU runtime and with code objects that hold their IR.
CommandLine keepingIr(Plan P, StringRef Runtime) {
  erase_if(P.Command, [](StringRef Word) { return Word.contains("amdhip64"); });
  P.LinksDeviceCode = true;
  CommandLine Flags =
      pluginFlags(P, (sys::path::parent_path(Runtime) + "/GridFoldKeepIr.so").str());
  append_values(Flags, "-no-hip-rt", "--end-no-unused-arguments");
  return withFlags(withFlags(P.Command, {"--start-no-unused-arguments"}), Flags);
}

/// The build with gridfold gives the same warnings, so only errors are shown.
Error runQuietly(CommandLine Command, Workspace &Space) {
  const ProgramRun Run{std::move(Command), {}, "/dev/null", Space.path("errors")};
  if (Space.run(Run) == 0)
    return Error::success();
  errs() << contentsOrEmpty(Run.Errors);
  return makeError("the program does not build without gridfold");
}

/// What SPIR-V is compared with is its own preprocessed text, compiled by the jobs of \p Direct.
Expected<CommandLine> compileLikeSpirv(const Plan &P, const Plan &Direct, ImportOptions &Import,
                                       Workspace &Space) {
  CommandLine Objects;
  const std::string Text = Space.path("text.hipi");
  for (const auto &[Unit, Twin] : zip(P.Units, Direct.Units)) {
    CommandLine Preprocess = asBitcodeJob(*find_if(Unit.DeviceJobs, isSpirvFrontEnd), Text);
    std::ranges::replace(Preprocess, std::string("-emit-llvm-bc"), std::string("-E"));
    CommandLine Compile =
        withoutOptions(Twin.DeviceJobs.front(), {"-include", "-imacros", "-include-pch"});
    Import = {architectureOf(Compile)};
    for (const auto &[Flag, Value] : zip(Compile, drop_begin(Compile)))
      if (Flag == "-mlink-builtin-bitcode")
        Import.Libraries.push_back(Value);
    Compile.back() = Text;
    replaceValue(Compile, "-x", "hip-cpp-output");
    Objects.push_back(Space.path(Twine(Objects.size()) + ".o"));
    replaceValue(Compile, "-o", Objects.back());
    for (const CommandLine &Job : {Preprocess, Compile})
      if (Error E = runQuietly(Job, Space))
        return E;
  }
  return Objects;
}

Error runCc(const LauncherOptions &Options, const CommandLine &Command, Workspace &Space) {
  ProgramRun Run{{Installation::own().Program, "cc", "--report", Space.path("report.json")}};
  if (!Options.Facts.empty())
    append_values(Run.Command, "--facts", Options.Facts);
  for (const std::string &Pattern : Options.Only)
    append_values(Run.Command, "--only", Pattern);
  append_values(Run.Command, "--min-gain", std::to_string(Options.MinGain));
  for (const std::string &Pattern : Options.Skip)
    append_values(Run.Command, "--skip", Pattern);
  if (Options.NoWide)
    Run.Command.emplace_back("--no-wide");
  if (Options.GraphsAreFixed)
    Run.Command.emplace_back("--fixed-graphs");
  append_range(Run.Command, Command);
  Run.OutputToErrors = true;
  return Space.run(Run) == 0 ? Error::success() : makeError("`gridfold cc` failed");
}

CommandLine linkedForCpu(const CommandLine &Command, const VerifyOptions &Options,
                         const std::string &Program, const Workspace &Space) {
  CommandLine Link{"-Xarch_host", Lines.str(), "-o", Program};
  for (const std::string &Word : {Space.path("missing.o"), Options.Runtime,
                                  "-rpath=" + sys::path::parent_path(Options.Runtime).str()})
    append_values(Link, "-Xlinker", Word);
  return withFlags(Command, Link);
}

/// File-local kernels of two sources may have one name.
StringMap<std::string> guardsIn(StringRef Report) {
  StringMap<std::string> Guards;
  const json::Value Parsed = expectedToOptional(json::parse(Report)).value_or(nullptr);
  const json::Array *Kernels =
      Parsed.getAsObject() ? Parsed.getAsObject()->getArray("kernels") : nullptr;
  for (const json::Value &Kernel : Kernels ? *Kernels : json::Array()) {
    json::Path::Root Root;
    json::ObjectMapper Fields(Kernel, Root);
    std::string Name;
    Launch Guard;
    if (!Fields || !Fields.map("name", Name) || !Fields.map("guard", Guard))
      continue;
    if (std::string &Text = Guards[withoutUnitTag(Name)];
        !is_contained(split(Text, "; or "), Guard.describe()))
      Text += (Text.empty() ? "" : "; or ") + Guard.describe();
  }
  return Guards;
}

} // namespace

Expected<BuildSummary> buildForCpu(const Plan &P, const VerifyOptions &Options, Workspace &Space) {
  const CommandLine Command = keepingIr(P, Options.Runtime);
  const std::vector<CommandLine> &Jobs = P.Units.front().DeviceJobs;
  const std::string &Asked = Options.Limits.Processor;
  const std::string First = firstArchitecture(
      Asked.empty() ? Options.Build.Command : CommandLine{"--offload-arch=" + Asked}, Jobs);
  if (First.empty() && !Asked.empty())
    return makeError("cannot verify: the command does not compile for " + Asked);
  const bool IsSpirv = (First.empty() ? architectureOf(Jobs.front()) : First) == SpirvArchitecture;
  if (IsSpirv && Options.Limits.Machine)
    return makeError(
        "cannot verify: SPIR-V has no machine code; name a GPU, or leave out --machine");

  BuildSummary Summary;
  if (!IsSpirv && !Options.Limits.Machine)
    Summary.IrJob = Jobs.front();
  Summary.StockCommand = withFlags(Command, {"-w", "-Xarch_device", Lines.str()});
  if (IsSpirv || !First.empty())
    Summary.StockCommand = withFlags(
        Summary.StockCommand, {"--no-offload-arch=all", IsSpirv ? DefaultArchitectureFlag.str()
                                                                : "--offload-arch=" + First});
  // This program never runs. Its device code is the reference, and it shows what the host calls.
  CommandLine StockFiles{Space.path("stock")};
  const CommandLine Stock =
      withFlags(Summary.StockCommand,
                {"-Wl,--unresolved-symbols=ignore-all,--export-dynamic", "-o", StockFiles.front()});
  const std::string Missing = Space.path("missing");
  if (Error E = runQuietly(Stock, Space))
    return E;
  if (Error E = defineMissingCalls(StockFiles.front(), Options.Runtime, Missing + ".c"))
    return E;
  if (Error E = runQuietly(
          {Jobs.front().front(), "-fPIC", "-c", "-xc", Missing + ".c", "-o", Missing + ".o"},
          Space))
    return E;
  if (IsSpirv)
    if (Error E = compileLikeSpirv(P, askDriver(Stock, Space), Summary.FromSpirv.emplace(), Space)
                      .moveInto(StockFiles))
      return E;

  if (Error E =
          runCc(Options.Build, linkedForCpu(Command, Options, Space.path("program"), Space), Space))
    return E;
  Summary.Guards = guardsIn(contentsOrEmpty(Space.path("report.json")));
  if (Error E = pairDeviceCode(StockFiles, Space.path("program"), Space.directory(), Summary))
    return makeError("cannot verify: " + toString(std::move(E)));
  return Summary;
}

Error buildStockForCpu(const BuildSummary &Built, const VerifyOptions &Options,
                       const std::string &Directory, Workspace &Space) {
  const std::string Program = Directory + "/program";
  if (const std::error_code EC = sys::fs::create_directory(Directory))
    return fileError(Directory, EC.message());
  if (Error E = runQuietly(linkedForCpu(Built.StockCommand, Options, Program, Space), Space))
    return E;
  BuildSummary Unused;
  Unused.IrJob = Built.IrJob;
  return pairDeviceCode(Program, Program, Directory, Unused);
}

} // namespace gridfold
