#include "gridfold/Driver/Jobs.h"

#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/Compat/BackEnd.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;

namespace gridfold {

CommandLine withFlags(ArrayRef<std::string> Command, ArrayRef<std::string> Flags) {
  CommandLine Result(Command);
  Result.insert(find(Result, "--"), Flags.begin(), Flags.end());
  return Result;
}

CommandLine asBitcodeJob(ArrayRef<std::string> Job, StringRef Output) {
  static constexpr auto DropWithValue = std::to_array<StringLiteral>(
      {"-o", "-dependency-file", "-dependency-dot", "-MT", "-header-include-file",
       "-fcuda-include-gpubinary", "-foffload-include-binary", "-split-dwarf-file",
       "-split-dwarf-output", "-opt-record-file", "-opt-record-format", "-opt-record-passes",
       "-serialize-diagnostic-file", "-diagnostic-log-file", "-stack-usage-file", "-dumpdir",
       "-record-command-line", "-dwarf-debug-flags"});
  static constexpr auto DropByPrefix = std::to_array<StringLiteral>(
      {"-fembed-offload-object=", "-ftime-trace",
       "-stats-file=", "-coverage-notes-file=", "-coverage-data-file=", "-flto",
       "-fthin-link-bitcode=", "-fwhole-program-vtables", "-sys-header-deps"});
  CommandLine Result;
  for (size_t I = 0; I < Job.size(); ++I) {
    const StringRef Word = Job[I];
    if (is_contained(DropWithValue, Word))
      ++I;
    else if (!is_contained({"-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"}, Word) &&
             none_of(DropByPrefix, [&](StringRef Prefix) { return Word.starts_with(Prefix); }))
      Result.push_back(Word.str());
  }
  append_values(Result, "-emit-llvm-bc", "-w", "-o", Output.str());
  return Result;
}

StringRef findWord(ArrayRef<std::string> Command, StringRef Pattern) {
  const Regex Wanted(Pattern);
  const auto *It = find_if(Command, [&](StringRef Word) { return Wanted.match(Word); });
  return It == Command.end() ? StringRef() : *It;
}

StringRef valueOf(ArrayRef<std::string> Job, StringRef Flag) {
  const auto *It = find(Job, Flag);
  return Job.end() - It < 2 ? StringRef() : It[1];
}

std::string replaceValue(CommandLine &Job, StringRef Flag, const std::string &Value) {
  const auto It = find(Job, Flag);
  return It == Job.end() || It + 1 == Job.end() ? "" : std::exchange(It[1], Value);
}

std::string processorOf(const CommandLine &DeviceJob) {
  const std::string Cpu = is_contained(DeviceJob, "-target-cpu")
                              ? valueOf(DeviceJob, "-target-cpu").str()
                              : compat::cpuOfTriple(valueOf(DeviceJob, "-triple"));
  return targetId(Cpu, [&](StringRef Feature) -> std::optional<bool> {
    const StringRef Word = findWord(DeviceJob, ("^(\\+|-|-m|-mno-)" + Feature + "$").str());
    return Word.empty() ? std::nullopt : std::optional(!Word.ends_with(("-" + Feature).str()));
  });
}

StringRef binaryFlagOf(ArrayRef<std::string> HostJob) {
  return findWord(HostJob, "^-f(cuda-include-gpubinary|offload-include-binary)$");
}

unsigned optimizationLevelOf(ArrayRef<std::string> Job) {
  const auto Last = find_if(reverse(Job), [](StringRef Word) { return Word.starts_with("-O"); });
  return StringSwitch<unsigned>(Last == Job.rend() ? "-O0" : StringRef(*Last))
      .Case("-O0", 0)
      .Case("-O", 1)
      .Case("-O1", 1)
      .Case("-Og", 1)
      .Case("-O2", 2)
      .Case("-Os", 2)
      .Case("-Oz", 2)
      .Default(3);
}

std::vector<StringRef> outputsOf(ArrayRef<std::string> Job) {
  std::vector<StringRef> Paths;
  for (const auto &[Before, Word] : zip(Job, drop_begin(Job)))
    if (StringRef Path = Word; Before == "-o" || Path.consume_front("-output="))
      Paths.push_back(Path);
  return Paths;
}

CommandLine withoutOptions(CommandLine Job, ArrayRef<StringRef> Options) {
  for (auto It = Job.begin(); It != Job.end();)
    It = is_contained(Options, *It) && It + 1 != Job.end() ? Job.erase(It, It + 2) : It + 1;
  return Job;
}

CommandLine fromBitcode(CommandLine Job, const std::string &Bitcode) {
  Job.back() = Bitcode;
  replaceValue(Job, "-x", "ir");
  return withoutOptions(std::move(Job), {"-mlink-builtin-bitcode", "-mlink-bitcode-file"});
}

CommandLine splitCommand(StringRef Line) {
  BumpPtrAllocator Memory;
  StringSaver Saver(Memory);
  SmallVector<const char *> Tokens;
  cl::TokenizeGNUCommandLine(Line, Saver, Tokens);
  return {Tokens.begin(), Tokens.end()};
}

std::optional<std::string> firstError(StringRef Diagnostics) {
  for (StringRef Line : split(Diagnostics, '\n'))
    if (Line.contains("error: "))
      return Line.str();
  return std::nullopt;
}

} // namespace gridfold
