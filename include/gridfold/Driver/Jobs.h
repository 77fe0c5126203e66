/// \file
/// Edits compiler commands, and the jobs that a driver makes of them.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace gridfold {

using CommandLine = std::vector<std::string>;

/// \p Command with \p Flags added before any `--`.
CommandLine withFlags(llvm::ArrayRef<std::string> Command, llvm::ArrayRef<std::string> Flags);

/// As a shell would, without expanding anything.
CommandLine splitCommand(llvm::StringRef Line);

/// \p Job without the given options, each of which has one value.
CommandLine withoutOptions(CommandLine Job, llvm::ArrayRef<llvm::StringRef> Options);
/// \p Job, reading \p Bitcode that already has the device libraries in it.
CommandLine fromBitcode(CommandLine Job, const std::string &Bitcode);

/// The first word that matches the regular expression, or nothing.
llvm::StringRef findWord(llvm::ArrayRef<std::string> Command, llvm::StringRef Pattern);
inline bool hasWord(llvm::ArrayRef<std::string> Command, llvm::StringRef Pattern) {
  return !findWord(Command, Pattern).empty();
}

/// The word after \p Flag; empty if there is none.
llvm::StringRef valueOf(llvm::ArrayRef<std::string> Job, llvm::StringRef Flag);
/// Gives \p Flag a new value, and returns the old one.
std::string replaceValue(CommandLine &Job, llvm::StringRef Flag, const std::string &Value);

/// As the job's module will name it.
std::string processorOf(const CommandLine &DeviceJob);
/// The option whose value is the device code to embed, or nothing.
llvm::StringRef binaryFlagOf(llvm::ArrayRef<std::string> HostJob);
/// From 0 to 3.
unsigned optimizationLevelOf(llvm::ArrayRef<std::string> Job);

/// The files that \p Job is told to write.
std::vector<llvm::StringRef> outputsOf(llvm::ArrayRef<std::string> Job);

/// A front-end job that writes bitcode to \p Output, and no other file.
CommandLine asBitcodeJob(llvm::ArrayRef<std::string> Job, llvm::StringRef Output);

struct CompileCommand {
  std::string Directory;
  std::string File;
  CommandLine Words;
};
/// \p Path is a compile_commands.json, or its directory.
llvm::Expected<std::vector<CompileCommand>> readDatabase(std::string Path);

/// The first line of a compiler's output that is an error.
std::optional<std::string> firstError(llvm::StringRef Diagnostics);

} // namespace gridfold
