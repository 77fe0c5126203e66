/// \file
/// The manual page and the shell completion, made from the command line's own definition.
#include "Commands.h"

#include "llvm/ADT/StringExtras.h"

#include <CLI/CLI.hpp>

using namespace llvm;

namespace gridfold {

namespace {

std::string roff(StringRef Text) {
  std::string Result = "\\&";
  for (char C : Text)
    Result += C == '-' ? "\\-" : C == '\\' ? "\\e" : std::string(1, C);
  return Result;
}

/// With their dashes. An operand has none.
std::string flagsOf(const CLI::Option &Option, StringRef Between) {
  std::vector<std::string> Flags;
  for (const std::string &Name : Option.get_snames())
    Flags.push_back("-" + Name);
  for (const std::string &Name : Option.get_lnames())
    Flags.push_back("--" + Name);
  return join(Flags, Between);
}

void printSection(const CLI::App &Command, const std::string &Path, raw_ostream &OS) {
  if (Command.get_subcommands({}).empty())
    OS << ".SS " << roff(Path) << '\n' << roff(Command.get_description()) << ".\n";
  for (const CLI::Option *Option : Command.get_options())
    if (const std::string Flags = flagsOf(*Option, ", "); Option != Command.get_help_ptr())
      OS << ".TP\n\\fB" << roff(Flags.empty() ? Option->get_name() : Flags)
         << (!Flags.empty() && Option->get_expected_min() > 0 ? " \\fIVALUE" : "") << "\\fR\n"
         << roff(Option->get_description()) << ".\n";
  for (const CLI::App *Inner : Command.get_subcommands({}))
    printSection(*Inner, Path + " " + Inner->get_name(), OS);
}

/// Inner commands come first, since the first pattern that matches is taken.
void printCase(const CLI::App &Command, const std::string &Path, raw_ostream &OS) {
  std::string Commands;
  std::string Options;
  for (const CLI::App *Inner : Command.get_subcommands({})) {
    printCase(*Inner, Path + Inner->get_name() + " ", OS);
    Commands += Inner->get_name() + " ";
  }
  for (const CLI::Option *Option : Command.get_options())
    Options += flagsOf(*Option, " ") + " ";
  OS << "    '" << Path << "'*) commands='" << Commands << "' options='" << Options << "' ;;\n";
}

} // namespace

void printManualPage(const CLI::App &Root, raw_ostream &OS) {
  OS << ".TH GRIDFOLD 1 \"\" \"gridfold " GRIDFOLD_VERSION "\"\n.SH NAME\ngridfold \\- "
     << roff(Root.get_description()) << R"(
.SH SYNOPSIS
.B gridfold
.I COMMAND
[\fIOPTIONS\fR] [\fIARGUMENTS\fR]
.SH DESCRIPTION
gridfold works out how each AMD GPU kernel is launched and what it needs, specialises it behind a
run-time guard, and says why. To use it, put
.B gridfold cc
in front of the compiler.
.SH COMMANDS
)";
  printSection(Root, Root.get_name(), OS);
  OS << R"(.SH EXIT STATUS
0 if all is well; 1 for a finding; 2 for bad usage or input; 3 if
.B verify
could not decide.
.B cc
and
.B record
return the status of the program that they run.
.SH SEE ALSO
The full manual is in share/doc/gridfold, beside the directory of this program.
)";
}

void printCompletion(const CLI::App &Root, raw_ostream &OS) {
  OS << R"(_gridfold() {
  local commands options word=${COMP_WORDS[COMP_CWORD]}
  case "${COMP_WORDS[*]:1:COMP_CWORD-1} " in
)";
  printCase(Root, "", OS);
  OS << R"bash(  esac
  [[ $word == -* ]] && commands=$options
  COMPREPLY=($(compgen -W "$commands" -- "$word"))
}
complete -o default -F _gridfold gridfold
)bash";
}

} // namespace gridfold
