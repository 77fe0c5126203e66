/// \file
/// The command line. CLI11 throws, so it stays in this file.

#include "Commands.h"

#include "Manuals.h"
#include "gridfold/Driver/Launcher.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "record/Record.h"
#include "survey/Survey.h"
#include "verify/Verify.h"

#include "llvm/Config/llvm-config.h"

#include <CLI/CLI.hpp>

using namespace gridfold;

namespace {

using Action = std::function<llvm::Expected<int>()>;

llvm::Expected<int> statusOf(llvm::Error E) {
  if (E)
    return E;
  return 0;
}

/// Cuts the compiler's command off the end of \p Words, so that none of it is read as ours.
std::vector<std::string> takeCompilerCommand(std::vector<std::string> &Words, const CLI::App &Cc) {
  auto It = Words.begin() + 1;
  while (It != Words.end() && It->starts_with('-') && *It != "--") {
    const CLI::Option *Option = Cc.get_option_no_throw(*It++);
    if (Option && Option->get_expected_min() > 0 && It != Words.end())
      ++It;
  }
  std::vector<std::string> Command(It + (It != Words.end() && *It == "--" ? 1 : 0), Words.end());
  Words.erase(It, Words.end());
  return Command;
}

void addBuildOptions(CLI::App &Command, LauncherOptions &Options) {
  Command.add_option("--facts", Options.Facts, "Also make variants for the launches in this file");
  Command.add_option("--only", Options.Only, "Touch only the kernels that match this glob")
      ->allow_extra_args(false);
  Command.add_option("--skip", Options.Skip, "Leave alone the kernels that match this glob")
      ->allow_extra_args(false);
}

void addOutputs(CLI::App &Command, OutputOptions &Output) {
  Command.add_flag("--json", Output.Json, "Print JSON");
  Command.add_option("--html", Output.Html, "Also write a page to this file");
}

void addCc(CLI::App &App, Action &Chosen, const Installation &Own,
           std::vector<std::string> &Words) {
  auto Options = std::make_shared<LauncherOptions>();
  CLI::App *Command = App.add_subcommand(
      "cc", "Run a compiler with gridfold: gridfold cc [OPTIONS] COMPILER ARGS...");

  addBuildOptions(*Command, *Options);
  Command->add_option("--report", Options->Report,
                      "Save a report: text to - or a .txt file, a page to a .html file, JSON to "
                      "any other file or into a directory");
  Command->add_flag("-v,--verbose", Options->Verbose, "Say what was done, or why nothing was");
  Command->add_flag("--strict", Options->Strict,
                    "Fail if gridfold fails, instead of compiling plainly");
  if (!Words.empty() && Words.front() == "cc")
    Options->Command = takeCompilerCommand(Words, *Command);
  Command->callback([=, &Chosen] {
    Options->Plugin = Own.Plugin;
    Chosen = [=] { return runLauncher(*Options); };
  });
}

void addVerify(CLI::App &App, Action &Chosen, const Installation &Own,
               std::vector<std::string> &Words) {
  auto Options = std::make_shared<VerifyOptions>();
  CLI::App *Command = App.add_subcommand(
      "verify", "Run a HIP program on the CPU with and without gridfold: gridfold verify [OPTIONS] "
                "COMPILER ARGS... [-- PROGRAM ARGS...]");
  addBuildOptions(*Command, Options->Build);
  Command
      ->add_option("--max-groups", Options->Limits.MaxGroups,
                   "Run only this many groups of each launch")
      ->check(CLI::PositiveNumber);
  Command
      ->add_option("--max-launches", Options->Limits.MaxLaunches,
                   "Run only this many launches of each kernel")
      ->check(CLI::PositiveNumber);
  Command
      ->add_option("--timeout", Options->Limits.TimeoutSeconds,
                   "Seconds for the program, and for any one launch")
      ->check(CLI::Range(0.01, 1e7))
      ->capture_default_str();
  addOutputs(*Command, Options->Output);
  if (!Words.empty() && Words.front() == "verify") {
    const std::vector<std::string> Rest = takeCompilerCommand(Words, *Command);
    const auto Divider = llvm::find(Rest, "--");
    Options->Build.Command.assign(Rest.begin(), Divider);
    Options->ProgramArguments.assign(Divider + (Divider == Rest.end() ? 0 : 1), Rest.end());
  }
  Command->callback([=, &Chosen] {
    Options->Build.Plugin = Own.Plugin;
    Options->Runtime = Own.Runtime;
    Chosen = [=] { return runVerify(*Options); };
  });
}

void addSurvey(CLI::App &App, Action &Chosen, const Installation &Own) {
  auto Options = std::make_shared<SurveyOptions>();
  CLI::App *Command = App.add_subcommand("survey", "Say what a whole project would gain");
  Command->add_option("-p", Options->Database, "compile_commands.json, or its directory")
      ->required();
  Command->add_option("--facts-out", Options->FactsOut,
                      "Write the launches of every file to this facts file");
  Command->add_option("-j,--jobs", Options->Jobs, "Files at a time; by default one for each core");
  addBuildOptions(*Command, Options->Build);
  addOutputs(*Command, Options->Output);
  Command->callback([=, &Chosen] {
    Options->Build.Plugin = Own.Plugin;
    Chosen = [=] { return statusOf(runSurvey(*Options)); };
  });
}

void addRecord(CLI::App &App, Action &Chosen, const Installation &Own,
               std::vector<std::string> &Words) {
  auto Options = std::make_shared<RecordOptions>();
  CLI::App *Command = App.add_subcommand(
      "record", "Note the launches of a real run: gridfold record -o FILE -- PROGRAM ARGS...");
  Command
      ->add_option("-o,--output", Options->Output,
                   "The facts file; launches are added to those in it")
      ->required();
  Command->add_flag("--replace", Options->Replace, "Drop the launches that the file has");
  if (!Words.empty() && Words.front() == "record")
    Options->Command = takeCompilerCommand(Words, *Command);
  Command->callback([=, &Chosen] {
    Options->Recorder = Own.Recorder;
    Chosen = [=] { return runRecord(*Options); };
  });
}

void addModuleOptions(CLI::App &Command, OptArguments &Arguments) {
  Command.add_option("IN", Arguments.Input, "The file; - is standard input")->required();
  Command
      .add_option("-o,--output", Arguments.Output,
                  "Text if it ends in .ll, else bitcode; - is standard output")
      ->required();
  Command.add_option("--mcpu", Arguments.Cpu,
                     "Processor for functions that name none, such as gfx90a");
  Command
      .add_option("-O", Arguments.Level,
                  "The level of LLVM's pipeline, as in -O3; 0 runs gridfold's passes alone")
      ->check(CLI::Range(0, 3))
      ->capture_default_str();
  Command.add_option("--facts", Arguments.Facts,
                     "Promise that kernels have only the launches in this file");
  Command.add_flag("-S", Arguments.Text, "Write text whatever the output is called");
}

void addOpt(CLI::App &App, Action &Chosen) {
  auto Arguments = std::make_shared<OptArguments>();
  CLI::App *Command = App.add_subcommand("opt", "Optimise AMDGPU IR");
  addModuleOptions(*Command, *Arguments);
  Command->add_flag("--no-trials", Arguments->NoTrials,
                    "With -O, do not check that each kernel gains");
  Command->callback([=, &Chosen] { Chosen = [=] { return runOpt(*Arguments); }; });
}

void addImportOptions(CLI::App &Command, ImportOptions &Options) {
  Command
      .add_option("--device-lib,--rocm-device-lib-path", Options.Libraries,
                  "For SPIR-V: bitcode to link, or the directory of ROCm's device libraries")
      ->allow_extra_args(false);
  Command.add_option("--translator", Options.Translator, "For SPIR-V: the llvm-spirv program");
  Command.add_flag("--wave64", Options.Wave64, "For SPIR-V: waves of 64 on gfx10 and later");
  Command.add_option("--code-object-version", Options.CodeObjectVersion, "For SPIR-V: 5 or 6")
      ->check(CLI::Range(5, 6))
      ->capture_default_str();
}

void addSpirv(CLI::App &App, Action &Chosen) {
  CLI::App *Spirv =
      App.add_subcommand("spirv", "Carry launch facts into SPIR-V and back")->require_subcommand(1);
  auto Arguments = std::make_shared<OptArguments>();
  CLI::App *Export = Spirv->add_subcommand("export", "Write SPIR-V-targeted IR as SPIR-V");
  Export->add_option("IN", Arguments->Input, "Text or bitcode; - is standard input")->required();
  Export->add_option("-o,--output", Arguments->Output, "The binary; - is standard output")
      ->required();
  Export->callback([=, &Chosen] {
    Chosen = [=] { return statusOf(exportSpirv(Arguments->Input, Arguments->Output)); };
  });

  auto Options = std::make_shared<ImportOptions>();
  Arguments->Level = 3;
  Arguments->NoTrials = true;
  CLI::App *Import = Spirv->add_subcommand("import", "Turn SPIR-V into optimised AMDGPU IR");
  addModuleOptions(*Import, *Arguments);
  Import->get_option("--mcpu")->required();
  addImportOptions(*Import, *Options);
  Import->callback([=, &Chosen] { Chosen = [=] { return runImport(*Arguments, *Options); }; });
}

void addCompare(CLI::App &App, Action &Chosen) {
  auto Arguments = std::make_shared<CompareArguments>();
  CLI::App *Command = App.add_subcommand("compare", "Compare the kernels of two builds");
  Command->add_option("BEFORE", Arguments->Before, "A code object, or a file that embeds some")
      ->required();
  Command->add_option("AFTER", Arguments->After, "The same for the other build")->required();
  addOutputs(*Command, Arguments->Output);
  Command->callback([=, &Chosen] { Chosen = [=] { return runCompare(*Arguments); }; });
}

CLI::App *addInspection(CLI::App &App, const std::string &Name, const std::string &Job,
                        InspectArguments &Arguments) {
  CLI::App *Command = App.add_subcommand(Name, Job);
  Command->add_option("IN", Arguments.Options.Inputs, "The files; - is standard input")->required();
  Command
      ->add_option("--kernel", Arguments.Options.Kernels, "Only the functions that match this glob")
      ->allow_extra_args(false);
  Command->add_option("--mcpu", Arguments.Options.Cpu,
                      "Processor for code that names none, such as gfx90a");
  addImportOptions(*Command, Arguments.Options.Import);
  addOutputs(*Command, Arguments.Output);
  return Command;
}

void addExplain(CLI::App &App, Action &Chosen) {
  auto Arguments = std::make_shared<InspectArguments>();
  CLI::App *Command = addInspection(
      App, "explain", "Say what each kernel needs and why, from IR, SPIR-V or cc's reports",
      *Arguments);
  Command->add_flag("--all", Arguments->All, "Give every input and fact, with its whole chain");
  Command->callback([=, &Chosen] { Chosen = [=] { return runExplain(*Arguments); }; });
}

void addCheck(CLI::App &App, Action &Chosen) {
  auto Arguments = std::make_shared<InspectArguments>();
  CLI::App *Command = addInspection(
      App, "check",
      "Find false attributes and kernels that cannot launch, in IR, SPIR-V or binaries",
      *Arguments);
  Command->add_option("--deny", Arguments->Options.Deny, "Make this finding an error")
      ->allow_extra_args(false)
      ->delimiter(',');
  Command->add_option("--allow", Arguments->Options.Allow, "Leave out this finding")
      ->allow_extra_args(false)
      ->delimiter(',');
  Command->add_option("--sarif", Arguments->Sarif, "Also write SARIF to this file");
  Command->callback([=, &Chosen] { Chosen = [=] { return runCheck(*Arguments); }; });
}

void addDoctor(CLI::App &App, Action &Chosen, const Installation &Own,
               std::vector<std::string> &Words) {
  CLI::App *Command =
      App.add_subcommand("doctor", "Check the compiler, HIP's headers and the device libraries: "
                                   "gridfold doctor [COMPILER] [FLAGS...]");
  CommandLine Compiler;
  if (Words.size() > 1 && Words[0] == "doctor" && Words[1] != "-h" && Words[1] != "--help") {
    Compiler.assign(Words.begin() + 1, Words.end());
    Words.resize(1);
  }
  Command->callback([=, &Chosen] { Chosen = [=] { return runDoctor(Compiler, Own); }; });
}

CommandHelp helpOf(const CLI::App &Command) {
  CommandHelp Help{Command.get_name(), Command.get_description(), {}, {}};
  for (const CLI::Option *Option : Command.get_options()) {
    OptionHelp &Entry = Help.Options.emplace_back(
        OptionHelp{{}, Option->get_expected_min() > 0, Option->get_description()});
    for (const std::string &Name : Option->get_snames())
      Entry.Names.push_back("-" + Name);
    for (const std::string &Name : Option->get_lnames())
      Entry.Names.push_back("--" + Name);
    if (Entry.Names.empty())
      Entry.Names.push_back(Option->get_name());
  }
  for (const CLI::App *Inner : Command.get_subcommands([](const CLI::App *) { return true; }))
    Help.Commands.push_back(helpOf(*Inner));
  return Help;
}

void addManuals(CLI::App &App, Action &Chosen) {
  auto Add = [&](const std::string &Flag, const std::string &Text, auto *Print) {
    App.add_flag_callback(
        Flag,
        [&, Print] {
          Chosen = [&, Print] {
            return statusOf(writeFile("-", [&](llvm::raw_ostream &OS) { Print(helpOf(App), OS); }));
          };
        },
        Text);
  };
  Add("--manual-page", "Print the manual page", printManualPage);
  Add("--completion", "Print the completion script for bash", printCompletion);
}

} // namespace

llvm::Expected<int> gridfold::runCommandLine(std::vector<std::string> Words,
                                             const Installation &Own) try {
  CLI::App App("A launch-aware optimiser for AMD GPU kernels", "gridfold");
  App.set_version_flag("--version", "gridfold " GRIDFOLD_VERSION " (LLVM " LLVM_VERSION_STRING ")");
  App.require_subcommand(0, 1);
  Action Chosen;
  addCc(App, Chosen, Own, Words);
  addVerify(App, Chosen, Own, Words);
  addExplain(App, Chosen);
  addCheck(App, Chosen);
  addCompare(App, Chosen);
  addSurvey(App, Chosen, Own);
  addRecord(App, Chosen, Own, Words);
  addOpt(App, Chosen);
  addSpirv(App, Chosen);
  addDoctor(App, Chosen, Own, Words);
  addManuals(App, Chosen);
  try {
    App.parse(std::vector(Words.rbegin(), Words.rend()));
  } catch (const CLI::Success &Done) {
    return App.exit(Done);
  }
  if (Chosen)
    return Chosen();
  llvm::errs() << App.help();
  return BadUsageOrInput;
} catch (const CLI::ParseError &Problem) {
  return makeError(llvm::Twine(Problem.what()) + "; see 'gridfold --help'");
} catch (const std::exception &Problem) {
  return makeError(Problem.what());
}
