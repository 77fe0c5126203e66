#include "CommandRecords.h"

#include "gridfold/Support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/YAMLParser.h"

using namespace llvm;

namespace gridfold {

static std::string without(StringRef Text, StringRef Part) { return join(split(Text, Part), ""); }

CommandLine flagsThatRecordOriginal(const Plan &P) {
  CommandLine Flags;
  for (const auto &[Option, Off] : {std::pair{"-record-command-line", "-fno-record-command-line"},
                                    std::pair{"-dwarf-debug-flags", "-gno-record-command-line"}}) {
    // The last job is the host's. A device job's record would also name its processor again.
    const auto Last = find_if(reverse(P.Jobs), [Option = Option](const CommandLine &Job) {
      return is_contained(Job, "-cc1") && is_contained(Job, Option);
    });
    if (Last != P.Jobs.rend())
      append_values(Flags, Off, "-Xclang", Option, "-Xclang",
                    without(valueOf(*Last, Option), " -###"));
  }
  return Flags;
}

CommandLine withoutListingFlag(CommandLine Job) {
  for (const StringRef Option : {"-record-command-line", "-dwarf-debug-flags"})
    replaceValue(Job, Option, without(valueOf(Job, Option), " -###"));
  return Job;
}

Error removeFromDatabases(const Plan &P, ArrayRef<std::string> Flags, std::string &Output) {
  if (Flags.empty())
    return Error::success();
  SmallVector<const char *> Words(map_range(P.Command, std::mem_fn(&std::string::c_str)));
  BumpPtrAllocator Memory;
  consumeError(cl::ExpansionContext(Memory, cl::TokenizeGNUCommandLine).expandResponseFiles(Words));
  std::vector<std::string> Paths;
  for (const auto &[Before, Word] : zip(Words, drop_begin(Words)))
    if (StringRef Path = Word; StringRef(Before) == "-MJ" || Path.consume_front("-MJ"))
      Paths.push_back(P.resolve(Path));
    else if (StringRef(Before) == "-gen-cdb-fragment-path")
      append_range(Paths, filesIn(P.resolve(Word)));

  std::string Ours;
  for (const std::string &Flag : Flags)
    Ours += ", \"" + yaml::escape(Flag) + "\"";
  Output = without(Output, Ours);
  for (const std::string &Path : Paths) {
    const std::string Text = sys::fs::is_regular_file(Path) ? contentsOrEmpty(Path) : "";
    if (StringRef(Text).contains(Ours))
      if (Error E = writeFile(Path, [&](raw_ostream &OS) { OS << without(Text, Ours); }))
        return E;
  }
  return Error::success();
}

} // namespace gridfold
