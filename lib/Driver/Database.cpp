/// \file
/// Reads a compilation database.
#include "gridfold/Driver/Jobs.h"

#include "gridfold/Compat/LLVM.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "gridfold/Support/JsonFile.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace gridfold {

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
    if (!IsValid || C.Words.empty())
      return fileError(Path, "entry " + Twine(Commands.size()) +
                                 " needs a directory, a file, and a command or arguments");
    SmallString<128> Directory(C.Directory);
    compat::makeAbsolute(sys::path::parent_path(Path), Directory);
    C.Directory = Directory.str();
    // The project may already be built through the launcher.
    if (C.Words.size() > 2 && sys::path::filename(C.Words[0]) == "gridfold" && C.Words[1] == "cc" &&
        !C.Words[2].starts_with("-"))
      C.Words.erase(C.Words.begin(), C.Words.begin() + 2);
  }
  return Commands;
}

} // namespace gridfold
