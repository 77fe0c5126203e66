/// \file
/// Reads a compilation database.
#include "gridfold/Driver/Jobs.h"

#include "gridfold/Compat/LLVM.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "gridfold/Support/JsonFile.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace llvm;

namespace gridfold {
namespace {

/// Takes out `gridfold cc` and its options. What stands before it, such as `env`, stays.
void dropLauncher(CommandLine &Words) {
  const auto Start = std::ranges::adjacent_find(Words, [](StringRef Program, StringRef Next) {
    return sys::path::filename(Program) == "gridfold" && Next == "cc";
  });
  if (Start == Words.end())
    return;
  auto End = Start + 2;
  for (bool IsValue = false; End != Words.end() && (IsValue || End->starts_with("-")); ++End)
    IsValue = !IsValue && is_contained<StringRef>(
                              {"--facts", "--only", "--skip", "--min-gain", "--report"}, *End);
  Words.erase(Start, End);
}

bool isAddedByLauncher(StringRef Word) {
  return Word == "-fdriver-only" || Word.starts_with("-fplugin-arg-gridfold-") ||
         (Word.starts_with("-fpass-plugin=") && Word.ends_with("GridFold.so"));
}

/// A tool such as Bear records every process of a build. Of those that `gridfold cc` starts, the
/// first is the user's command with `-###`. The later ones count only for a source that lacks it.
std::vector<CompileCommand> usersOwn(std::vector<CompileCommand> All) {
  auto IsLater = [](const CompileCommand &C) {
    return any_of(C.Words, isAddedByLauncher) ||
           (is_contained(C.Words, "-###") && hasWord(C.Words, "^--config=.*/gridfold/.*\\.cfg$"));
  };
  auto SourceOf = [](const CompileCommand &C) {
    SmallString<128> Path(C.File);
    compat::makeAbsolute(C.Directory, Path);
    sys::path::remove_dots(Path);
    return Path.str().str();
  };
  erase_if(All, [](const CompileCommand &C) { return hasWord(C.Words, "^-cc1(as)?$"); });
  StringSet<> Covered;
  for (const CompileCommand &C : All)
    if (!IsLater(C))
      Covered.insert(SourceOf(C));
  std::set<std::pair<std::string, CommandLine>> Seen;
  std::vector<CompileCommand> Own;
  for (CompileCommand &C : All) {
    if (IsLater(C) && !Covered.insert(SourceOf(C)).second)
      continue;
    erase_if(C.Words, [](StringRef Word) { return Word == "-###" || isAddedByLauncher(Word); });
    if (!C.Words.empty() && Seen.emplace(SourceOf(C), C.Words).second)
      Own.push_back(std::move(C));
  }
  return Own;
}

} // namespace

Expected<std::vector<CompileCommand>> readDatabase(std::string Path) {
  if (sys::fs::is_directory(Path))
    Path += "/compile_commands.json";
  auto File = readFile(Path);
  if (!File)
    return File.takeError();
  auto Root = parseJsonFile(std::move(*File));
  if (!Root)
    return Root.takeError();
  if (!Root->getAsArray())
    return fileError(Path, "not a compilation database: expected a list of commands");
  std::vector<CompileCommand> Commands;
  for (const json::Value &Entry : *Root->getAsArray()) {
    CompileCommand &C = Commands.emplace_back();
    std::string Line;
    json::Path::Root Problem;
    json::ObjectMapper Fields(Entry, Problem);
    const bool IsValid = Fields && Fields.map("directory", C.Directory) &&
                         Fields.map("file", C.File) && Fields.mapOptional("arguments", C.Words) &&
                         Fields.mapOptional("command", Line);
    if (C.Words.empty())
      C.Words = splitCommand(Line);
    dropLauncher(C.Words);
    if (!IsValid || C.Words.empty())
      return fileError(Path, "entry " + Twine(Commands.size()) +
                                 " needs a directory, a file, and a command or arguments");
    SmallString<128> Directory(C.Directory);
    compat::makeAbsolute(sys::path::parent_path(Path), Directory);
    C.Directory = Directory.str();
  }
  return usersOwn(std::move(Commands));
}

} // namespace gridfold
