#include "gridfold/Report/Table.h"

#include "gridfold/Launch/KernelNames.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/JSON.h"

#include <map>

using namespace llvm;

namespace gridfold {
namespace {

/// What is kept of a word on each side of a difference.
constexpr size_t MaxContext = 16;

/// By name, each position at which some other name first departs from it.
using Forks = std::map<std::string, SmallVector<size_t, 4>>;

void findForks(Forks &Names) {
  SmallVector<std::pair<Forks::iterator, Forks::iterator>> Ranges{{Names.begin(), Names.end()}};
  while (!Ranges.empty()) {
    auto [First, End] = Ranges.pop_back_val();
    if (First == End || std::next(First) == End)
      continue;
    // They are sorted, so all share what the first and the last do.
    const size_t At =
        std::ranges::mismatch(First->first, std::prev(End)->first).in1 - First->first.begin();
    for (auto It = First; It != End; ++It) {
      It->second.push_back(At);
      if (It->first[At] != First->first[At])
        Ranges.emplace_back(std::exchange(First, It), It);
    }
    Ranges.emplace_back(First, End);
  }
}

std::string shorten(StringRef Name, ArrayRef<size_t> Differences, size_t MaxLength) {
  if (Name.size() <= MaxLength)
    return Name.str();
  auto IsInWord = [&](size_t At) { return isAlnum(Name[At]) || Name[At] == '_'; };
  BitVector Kept(Name.size());
  // The function's own name says more than its scope does.
  const StringRef Start = Name.take_until([](char C) { return C == '<' || C == '('; });
  const size_t Own = Start.rfind(':') + 1;
  const bool DiffersLater = !Differences.empty() && Differences.back() > Start.size();
  Kept.set(Own, std::min(DiffersLater ? Start.size() + 1 : Name.size(), Own + MaxLength - 3));
  for (size_t At : Differences) {
    size_t From = std::min(At, Name.size() - 1);
    size_t To = From + 1;
    while (From != 0 && At - From < MaxContext && IsInWord(From - 1))
      --From;
    while (To != Name.size() && To - At < MaxContext && IsInWord(To - 1))
      ++To;
    Kept.set(From, To);
  }
  std::string Text;
  for (size_t At = 0; At < Name.size();) {
    const size_t Next =
        std::min<size_t>(Kept[At] ? Kept.find_next_unset(At) : Kept.find_next(At), Name.size());
    Text += Kept[At] || Next - At <= 3 ? Name.slice(At, Next) : "...";
    At = Next;
  }
  return json::fixUTF8(Text);
}

} // namespace

StringMap<std::string> shortNames(ArrayRef<StringRef> Symbols, size_t MaxLength) {
  StringMap<std::string> Names;
  StringMap<unsigned> Sharers;
  for (StringRef Symbol : Symbols)
    if (auto [It, IsNew] = Names.try_emplace(sourceName(Symbol)); IsNew) {
      StringRef Name = It->second = functionName(Symbol);
      Name.consume_front("(anonymous namespace)::");
      It->second = Name.str();
      ++Sharers[It->second];
    }
  Forks Differences;
  for (auto &Entry : Names) {
    if (Sharers[Entry.second] > 1)
      Entry.second = displayName(Entry.first());
    Differences[Entry.second];
  }
  findForks(Differences);
  for (auto &Entry : Names)
    Entry.second = shorten(Entry.second, Differences[Entry.second], MaxLength);
  return Names;
}

std::string counted(size_t Count, StringRef Noun) {
  return formatv("{0} {1}{2}", Count, Noun, Count == 1 ? "" : "s");
}

void printTable(ArrayRef<SmallVector<std::string>> Lines, raw_ostream &OS) {
  SmallVector<size_t> Widths(Lines.front().size() - 1);
  for (const auto &Line : Lines)
    for (auto [Width, Text] : zip(Widths, Line))
      Width = std::max(Width, Text.size());
  for (const auto &Line : Lines) {
    OS << left_justify(Line.front(), Widths.front());
    for (size_t I = 1; I < Widths.size(); ++I)
      OS << "  " << right_justify(Line[I], Widths[I]);
    OS << "  " << Line.back() << '\n';
  }
}

} // namespace gridfold
