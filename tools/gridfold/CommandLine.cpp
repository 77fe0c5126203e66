/// \file
/// The command line. CLI11 throws when it parses, so that stays in this file.

#include "Commands.h"

#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "record/Record.h"
#include "record/Time.h"
#include "verify/Verify.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"

#include <CLI/CLI.hpp>

using namespace gridfold;

namespace {

llvm::Expected<int> statusOf(llvm::Error E) {
  if (E)
    return E;
  return 0;
}

llvm::Expected<int> runExport(const OptArguments &Arguments) {
  return statusOf(exportSpirv(Arguments.Input, Arguments.Output));
}

struct Parser {
  /// Adds a command to \p Parent, and returns it with the options that \p Run will be given.
  template <typename Options>
  std::pair<CLI::App &, Options &> add(CLI::App &Parent, const char *Name, const char *Text,
                                       llvm::Expected<int> (*Run)(const Options &)) {
    auto Values = std::make_shared<Options>();
    CLI::App *Command = Parent.add_subcommand(Name, Text);
    Command->callback([=, this] { Chosen = [=] { return Run(*Values); }; });
    return {*Command, *Values};
  }

  bool isNamed(const CLI::App &Command) const {
    return !Words.empty() && Words.front() == Command.get_name();
  }

  /// Cuts the user's own command off the end of the words, so that none of it is read as ours.
  CommandLine takeCommand(const CLI::App &Ours, bool KeepsDivider = false) {
    if (!isNamed(Ours))
      return {};
    auto It = Words.begin() + 1;
    while (It != Words.end() && It->starts_with('-') && *It != "--") {
      const CLI::Option *Option = Ours.get_option_no_throw(*It++);
      if (Option && Option->get_expected_min() > 0 && It != Words.end())
        ++It;
    }
    CommandLine Command(It + (It != Words.end() && *It == "--" && !KeepsDivider ? 1 : 0),
                        Words.end());
    Words.erase(It, Words.end());
    return Command;
  }

  std::vector<std::string> Words;
  CLI::App App{"A launch-aware optimiser for AMD GPU kernels", "gridfold"};
  std::function<llvm::Expected<int>()> Chosen = {};
};

/// An option that may be repeated, with one value each time.
CLI::Option *addList(CLI::App &Command, const char *Name, std::vector<std::string> &Values,
                     const char *Text) {
  return Command.add_option(Name, Values, Text)->allow_extra_args(false);
}

void addBuildOptions(CLI::App &Command, LauncherOptions &Options) {
  Command.add_option("--facts", Options.Facts, "Also make variants for the launches in this file");
  addList(Command, "--only", Options.Only, "Touch only the kernels that match this glob");
  addList(Command, "--skip", Options.Skip, "Leave alone the kernels that match this glob");
  Command
      .add_option("--min-gain", Options.MinGain, "Keep a variant only if it saves this percentage")
      ->check([](const std::string &Text) {
        double Percent = 0;
        return llvm::to_float(Text, Percent) && Percent >= 0 && Percent <= 100
                   ? ""
                   : "'" + Text + "' is not a number from 0 to 100";
      })
      ->capture_default_str();
  Command.add_flag("--no-wide", Options.NoWide,
                   "Make no variant that is launched with fewer threads");
  Command.add_flag("--fixed-graphs", Options.GraphsAreFixed,
                   "Promise that no kernel node of a graph is read, edited or updated, so that "
                   "launches into graphs may take variants");
}

void addOutputs(CLI::App &Command, OutputOptions &Output) {
  Command.add_flag("--json", Output.Json, "Print JSON");
  Command.add_option("--html", Output.Html, "Also write a page to this file");
}

CLI::Option *addProject(CLI::App &Command, std::string &Database, unsigned &Jobs) {
  Command.add_option("-j,--jobs", Jobs, "Files at a time; by default one for each core");
  return Command.add_option("-p", Database, "compile_commands.json, or its directory");
}

void addCc(Parser &P) {
  auto [Command, Options] =
      P.add(P.App, "cc", "Run a compiler with gridfold: gridfold cc [OPTIONS] COMPILER ARGS...",
            runLauncher);
  addBuildOptions(Command, Options);
  Command.add_option("--report", Options.Report,
                     "Save a report: text to - or a .txt file, a page to a .html file, JSON to "
                     "any other file or into a directory");
  Command.add_flag("-v,--verbose", Options.Verbose, "Say what was done, or why nothing was");
  Command.add_flag("--strict", Options.Strict, "Fail instead of compiling GPU code plainly");
  Options.Command = P.takeCommand(Command);
}

void addVerify(Parser &P) {
  auto [Command, Options] = P.add(
      P.App, "verify",
      "Run a HIP program on the CPU with and without gridfold: gridfold verify [OPTIONS] "
      "COMPILER ARGS... [-- PROGRAM ARGS...], or gridfold verify [OPTIONS] -- PROGRAM ARGS...",
      runVerify);
  addBuildOptions(Command, Options.Build);
  VerifySettings &Limits = Options.Limits;
  Command.add_flag("--machine", Limits.Machine,
                   "Run the machine code, and count the instructions that it executes");
  Command.add_option("--gpu", Limits.Processor, "Run the code for this GPU, and not the first");
  Command.add_flag("--all-variants", Options.NeedsAllVariants,
                   "Leave the verdict undecided unless every variant has run");
  addList(Command, "--allow", Options.Allow, "Leave out this finding")->delimiter(',');
  Command.add_option("--max-groups", Limits.MaxGroups, "Run only this many groups of each launch")
      ->check(CLI::PositiveNumber);
  Command
      .add_option("--max-launches", Limits.MaxLaunches,
                  "Run only this many launches of each kernel and of each variant")
      ->check(CLI::PositiveNumber);
  Command
      .add_option("--timeout", Limits.TimeoutSeconds,
                  "Seconds for the program, and for any one launch")
      ->check(CLI::Range(0.01, 1e7))
      ->capture_default_str();
  addOutputs(Command, Options.Output);
  const CommandLine Rest = P.takeCommand(Command, /*KeepsDivider=*/true);
  const auto Divider = llvm::find(Rest, "--");
  Options.Build.Command.assign(Rest.begin(), Divider);
  Options.ProgramArguments.assign(Divider + (Divider == Rest.end() ? 0 : 1), Rest.end());
  Options.Runtime = Installation::own().Runtime;
}

void addSurvey(Parser &P) {
  auto [Command, Options] =
      P.add(P.App, "survey", "Say what a whole project gained, or would gain", runSurvey);
  CLI::Option *Reports = Command.add_option(
      "REPORTS", Options.Reports, "Sum up these reports of `cc --report`, or their directory");
  addProject(Command, Options.Database, Options.Jobs);
  Command.add_option("--facts-out", Options.FactsOut,
                     "Write the launches of every file to this facts file");
  addBuildOptions(Command, Options.Build);
  for (const char *ForCompiles : {"--facts-out", "--facts", "--only", "--skip", "--min-gain"})
    Reports->excludes(ForCompiles);
  addOutputs(Command, Options.Output);
}

void addRecord(Parser &P) {
  auto [Command, Options] = P.add(
      P.App, "record",
      "Note the launches of a real run: gridfold record -o FILE -- PROGRAM ARGS...", runRecord);
  Command
      .add_option("-o,--output", Options.Output,
                  "The facts file; launches are added to those in it")
      ->required();
  Command.add_flag("--replace", Options.Replace, "Drop the launches that the file has");
  Options.Command = P.takeCommand(Command);
  Options.Recorder = Installation::own().Recorder;
}

void addTime(Parser &P) {
  auto [Command, Options] = P.add(P.App, "time",
                                  "Time each kernel on your GPU, with and without variants: "
                                  "gridfold time [-o FILE] -- PROGRAM ARGS...",
                                  runTime);
  Command.add_option("-o,--output", Options.Run.Output,
                     "The facts file in which to note the variants that lost");
  Command.add_option("--runs", Options.Runs, "How often to run the program in each way")
      ->check(CLI::Range(3, 1000))
      ->capture_default_str();
  addOutputs(Command, Options.Output);
  Options.Run.Command = P.takeCommand(Command);
  Options.Run.Recorder = Installation::own().Recorder;
}

void addModuleOptions(CLI::App &Command, OptArguments &Options) {
  Command.add_option("IN", Options.Input, "The file; - is standard input")->required();
  Command
      .add_option("-o,--output", Options.Output,
                  "Text if it ends in .ll, else bitcode; - is standard output")
      ->required();
  Command.add_option("--mcpu", Options.Cpu,
                     "Processor for functions that name none, such as gfx90a");
  Command
      .add_option("-O", Options.Level,
                  "The level of LLVM's pipeline, as in -O3; 0 runs gridfold's passes alone")
      ->check(CLI::Range(0, 3))
      ->capture_default_str();
  Command.add_option("--facts", Options.Facts,
                     "Promise that kernels have only the launches in this file");
  Command.add_flag("-S", Options.Text, "Write text whatever the output is called");
}

void addOpt(Parser &P) {
  auto [Command, Options] = P.add(P.App, "opt", "Optimise AMDGPU IR", runOpt);
  addModuleOptions(Command, Options);
  Command.add_flag("--no-trials", Options.NoTrials, "With -O, do not check that each kernel gains");
}

void addImportOptions(CLI::App &Command, ImportOptions &Options) {
  addList(Command, "--device-lib,--rocm-device-lib-path", Options.Libraries,
          "For SPIR-V: bitcode to link, or the directory of ROCm's device libraries");
  Command.add_option("--translator", Options.Translator, "For SPIR-V: the llvm-spirv program");
  Command.add_flag("--wave64", Options.Wave64, "For SPIR-V: waves of 64 on gfx10 and later");
  Command.add_option("--code-object-version", Options.CodeObjectVersion, "For SPIR-V: 5 or 6")
      ->check(CLI::Range(5, 6))
      ->capture_default_str();
}

void addSpirv(Parser &P) {
  CLI::App &Spirv = *P.App.add_subcommand("spirv", "Carry launch facts into SPIR-V and back");
  Spirv.require_subcommand(1);
  auto [Export, Files] = P.add(Spirv, "export", "Write SPIR-V-targeted IR as SPIR-V", runExport);
  Export.add_option("IN", Files.Input, "Text or bitcode; - is standard input")->required();
  Export.add_option("-o,--output", Files.Output, "The binary; - is standard output")->required();

  auto [Import, Options] =
      P.add(Spirv, "import", "Turn SPIR-V into optimised AMDGPU IR", runImport);
  Options.Level = 3;
  Options.NoTrials = true;
  addModuleOptions(Import, Options);
  Import.get_option("--mcpu")->required();
  addImportOptions(Import, Options.Import);
}

void addCompare(Parser &P) {
  auto [Command, Options] =
      P.add(P.App, "compare", "Compare the kernels of two builds", runCompare);
  Command.add_option("BEFORE", Options.Before, "A code object, or a file that embeds some")
      ->required();
  Command.add_option("AFTER", Options.After, "The same for the other build")->required();
  addOutputs(Command, Options.Output);
}

void addInspectOptions(CLI::App &Command, InspectArguments &Options) {
  Command.add_option("IN", Options.Inputs, "The files; - is standard input");
  addList(Command, "--kernel", Options.Kernels, "Only the functions that match this glob");
  Command.add_option("--mcpu", Options.Import.Cpu,
                     "Processor for code that names none, such as gfx90a");
  addImportOptions(Command, Options.Import);
  addOutputs(Command, Options.Output);
}

void addExplain(Parser &P) {
  auto [Command, Options] =
      P.add(P.App, "explain", "Say what each kernel needs and why, from IR, SPIR-V or cc's reports",
            runExplain);
  addInspectOptions(Command, Options);
  Command.get_option("IN")->required();
  Command.add_flag("--all", Options.All, "Give every input and fact, with its whole chain");
}

void addCheck(Parser &P) {
  auto [Command, Options] = P.add(
      P.App, "check",
      "Find false attributes and kernels that cannot launch, in IR, SPIR-V, binaries or a project",
      runCheck);
  addProject(Command, Options.Database, Options.Jobs);
  addInspectOptions(Command, Options);
  addList(Command, "--deny", Options.Deny, "Make this finding an error")->delimiter(',');
  addList(Command, "--allow", Options.Allow, "Leave out this finding")->delimiter(',');
  Command.add_option("--sarif", Options.Sarif, "Also write SARIF to this file");
}

void addDoctor(Parser &P) {
  auto [Command, Compiler] = P.add(P.App, "doctor",
                                   "Check the compiler, HIP's headers and the device libraries: "
                                   "gridfold doctor [COMPILER] [FLAGS...]",
                                   runDoctor);
  if (P.isNamed(Command) && P.Words.size() > 1 && P.Words[1] != "-h" && P.Words[1] != "--help") {
    Compiler.assign(P.Words.begin() + 1, P.Words.end());
    P.Words.resize(1);
  }
}

void addManuals(Parser &P) {
  auto Add = [&](const char *Flag, const char *Text, auto *Print) {
    auto Run = [&P, Print] {
      return statusOf(writeFile("-", [&](llvm::raw_ostream &OS) { Print(P.App, OS); }));
    };
    P.App.add_flag_callback(Flag, [&P, Run] { P.Chosen = Run; }, Text);
  };
  Add("--manual-page", "Print the manual page", printManualPage);
  Add("--completion", "Print the completion script for bash", printCompletion);
}

} // namespace

llvm::Expected<int> gridfold::runCommandLine(std::vector<std::string> Words) try {
  Parser P{std::move(Words)};
  P.App.set_version_flag("--version",
                         "gridfold " GRIDFOLD_VERSION " (LLVM " LLVM_VERSION_STRING ")");
  P.App.require_subcommand(0, 1);
  for (auto *Add : {addCc, addVerify, addExplain, addCheck, addCompare, addSurvey, addRecord,
                    addTime, addOpt, addSpirv, addDoctor, addManuals})
    Add(P);
  try {
    P.App.parse(std::vector(P.Words.rbegin(), P.Words.rend()));
  } catch (const CLI::Success &Done) {
    return P.App.exit(Done);
  }
  if (P.Chosen)
    return P.Chosen();
  llvm::errs() << P.App.help();
  return BadUsageOrInput;
} catch (const CLI::ParseError &Problem) {
  return makeError(llvm::Twine(Problem.what()) + "; see 'gridfold --help'");
} catch (const std::exception &Problem) {
  return makeError(Problem.what());
}
