#include "Build.h"

#include "gridfold/Exec/Program.h"
#include "gridfold/Launcher/Hints.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"

#include <set>

using namespace llvm;

namespace gridfold {
namespace {

/// Gives \p Flag a new value, and returns the old one.
std::string replaceValue(CommandLine &Job, StringRef Flag, const std::string &Value) {
  const auto It = find(Job, Flag);
  return It == Job.end() || It + 1 == Job.end() ? "" : std::exchange(It[1], Value);
}

/// \p Job, reading \p Bitcode that already has the device libraries in it.
CommandLine fromBitcode(CommandLine Job, const std::string &Bitcode) {
  Job.back() = Bitcode;
  replaceValue(Job, "-x", "ir");
  for (auto It = Job.begin(); It != Job.end();)
    It = *It == "-mlink-builtin-bitcode" || *It == "-mlink-bitcode-file" ? Job.erase(It, It + 2)
                                                                         : It + 1;
  return Job;
}

/// Adds the HIP functions that the file defines, or those that it lacks.
Error addHipSymbols(StringRef Path, bool Defined, std::set<std::string> &Names) {
  auto File = object::ObjectFile::createObjectFile(Path);
  if (!File)
    return fileError(Path, File.takeError());
  const auto *Elf = dyn_cast<object::ELFObjectFileBase>(File->getBinary());
  if (!Elf)
    return fileError(Path, "not an ELF file");
  for (const object::SymbolRef Symbol :
       Elf->isRelocatableObject() ? Elf->symbols() : Elf->getDynamicSymbolIterators()) {
    const StringRef Name = expectedToOptional(Symbol.getName()).value_or("");
    const bool IsUndefined =
        (expectedToOptional(Symbol.getFlags()).value_or(0) & object::SymbolRef::SF_Undefined) != 0;
    StringRef Rest = Name.ltrim('_');
    if (IsUndefined != Defined && Rest.consume_front("hip") && !Rest.empty() &&
        isUpper(Rest.front()))
      Names.insert(Name.str());
  }
  return Error::success();
}

class Builder {
public:
  Builder(const Plan &P, const VerifyOptions &Options, Workspace &Space)
      : P(P), Options(Options), Space(Space), Link(P.LinkJob) {}

  Expected<std::vector<ModuleDecisions>> build() {
    ExchangeSettings Settings{Options.Build.Only, Options.Build.Skip, {}};
    for (const SourceUnit &Unit : P.Units)
      Settings.Units.push_back({Unit.Source, 1, 0});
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
    if (Error E = link())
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

  Error compileHost(CommandLine Job) {
    const std::string Object = Space.path(Twine(++Objects) + ".o");
    replace(Link, replaceValue(Job, "-o", Object), Object);
    if (Error E = run(std::move(Job), "compiling"))
      return E;
    return joinErrors(addHipSymbols(Object, /*Defined=*/false, Wanted),
                      addHipSymbols(Object, /*Defined=*/true, Provided));
  }

  /// A function that the runtime lacks must not stop a program that never calls it.
  Error link() {
    if (Error E = addHipSymbols(Options.Runtime, /*Defined=*/true, Provided))
      return E;
    const std::string Missing = Space.path("missing");
    if (Error E = writeFile(Missing + ".c", [&](raw_ostream &OS) {
          OS << "void gridfoldUnknownCall(const char *);\n";
          for (const std::string &Name : Wanted)
            if (!Provided.contains(Name))
              OS << formatv(
                  "__attribute__((weak)) void {0}(void) {{ gridfoldUnknownCall(\"{0}\"); }\n",
                  Name);
        }))
      return E;
    if (Error E = run(
            {P.Units.front().HostJob.front(), "-fPIC", "-c", Missing + ".c", "-o", Missing + ".o"},
            "compiling"))
      return E;
    replaceValue(Link, "-o", Space.path("program"));
    erase_if(Link, [](StringRef Word) { return Word.contains("amdhip64"); });
    // The objects must come before the start-up code's last file.
    Link.insert(find(Link, Space.path("1.o")),
                {Missing + ".o", "-rpath", sys::path::parent_path(Options.Runtime).str()});
    Link.push_back(Options.Runtime);
    return run(Link, "linking");
  }

  const Plan &P;
  const VerifyOptions &Options;
  Workspace &Space;
  CommandLine Link;
  unsigned Objects = 0;
  std::set<std::string> Wanted;
  std::set<std::string> Provided;
};

} // namespace

Expected<std::vector<ModuleDecisions>> buildForCpu(const Plan &P, const VerifyOptions &Options,
                                                   Workspace &Space) {
  return Builder(P, Options, Space).build();
}

} // namespace gridfold
