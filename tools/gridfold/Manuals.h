/// \file
/// The manual page and the shell completion, made from the command line's own definition.
#pragma once

#include "llvm/Support/raw_ostream.h"

#include <string>
#include <vector>

namespace gridfold {

struct OptionHelp {
  /// With their dashes; or one name without, for an operand.
  std::vector<std::string> Names;
  bool TakesValue;
  std::string Text;
};

struct CommandHelp {
  std::string Name;
  std::string Text;
  std::vector<OptionHelp> Options;
  std::vector<CommandHelp> Commands;
};

void printManualPage(const CommandHelp &Root, llvm::raw_ostream &OS);
/// For bash, and for zsh after `bashcompinit`.
void printCompletion(const CommandHelp &Root, llvm::raw_ostream &OS);

} // namespace gridfold
