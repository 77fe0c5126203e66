#include "Manuals.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gridfold {

namespace {

std::string roff(StringRef Text) {
  std::string Result = "\\&";
  for (char C : Text)
    Result += C == '-' ? "\\-" : C == '\\' ? "\\e" : std::string(1, C);
  return Result;
}

void printSection(const CommandHelp &Command, const std::string &Path, raw_ostream &OS) {
  if (Command.Commands.empty())
    OS << ".SS " << roff(Path) << '\n' << roff(Command.Text) << ".\n";
  for (const OptionHelp &Option : Command.Options) {
    if (is_contained(Option.Names, "--help"))
      continue;
    const bool HasValue = Option.TakesValue && Option.Names.front().starts_with("-");
    OS << ".TP\n\\fB" << roff(join(Option.Names, ", ")) << (HasValue ? " \\fIVALUE" : "")
       << "\\fR\n"
       << roff(Option.Text) << ".\n";
  }
  for (const CommandHelp &Inner : Command.Commands)
    printSection(Inner, Path + " " + Inner.Name, OS);
}

/// Inner commands come first, since the first pattern that matches is taken.
void printCase(const CommandHelp &Command, const std::string &Path, raw_ostream &OS) {
  SmallVector<std::string> Commands;
  SmallVector<std::string> Options;
  for (const CommandHelp &Inner : Command.Commands) {
    printCase(Inner, Path + Inner.Name + " ", OS);
    Commands.push_back(Inner.Name);
  }
  for (const OptionHelp &Option : Command.Options)
    copy_if(Option.Names, std::back_inserter(Options),
            [](StringRef Name) { return Name.starts_with("-"); });
  OS << "    '" << Path << "'*) commands='" << join(Commands, " ") << "' options='"
     << join(Options, " ") << "' ;;\n";
}

} // namespace

void printManualPage(const CommandHelp &Root, raw_ostream &OS) {
  OS << ".TH GRIDFOLD 1 \"\" \"gridfold " GRIDFOLD_VERSION "\"\n.SH NAME\ngridfold \\- "
     << roff(Root.Text) << R"(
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
  printSection(Root, Root.Name, OS);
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

void printCompletion(const CommandHelp &Root, raw_ostream &OS) {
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
