#include "gridfold/Launch/Facts.h"

#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "gridfold/Support/JsonFile.h"
#include "gridfold/Support/Spelling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {

namespace {

constexpr size_t MaxWarnings = 50;
constexpr uint64_t MaxArgumentIndex = 4095;
constexpr uint64_t MaxVariantNumber = 255;

/// An object's members, for which there are few keys.
struct Fields {
  SmallVector<std::pair<StringRef, JsonText>, 6> Members;

  const JsonText *operator[](StringRef Key) const {
    const auto *Found = find_if(Members, [&](const auto &Member) { return Member.first == Key; });
    return Found == Members.end() ? nullptr : &Found->second;
  }
};

/// The first \p N items of a list. Anything else is a list of itself.
template <size_t N> SmallVector<JsonText, N> firstItems(JsonText V) {
  if (!V.isList())
    return {V};
  SmallVector<JsonText, N> Items;
  V.forEach([&](StringRef, JsonText Item) {
    Items.push_back(Item);
    return Items.size() < N;
  });
  return Items;
}

/// Keeps the first problem, and finishes the launch at hand with harmless values.
class Reader {
public:
  Reader(StringRef File, bool KeepsKernels) : File(File), KeepsKernels(KeepsKernels) {}

  Expected<Facts> read(JsonText Root) {
    const Fields Top = object(Root, "the file", {"$schema", "version", "kernels"});
    const uint64_t Version = Top["version"] ? whole(*Top["version"], 1, UINT64_MAX, "") : 0;
    if (Version == 0 || !Problem.empty())
      return fileError(File, "not a facts file: it needs to be an object with \"version\": 1");
    if (Version > FactsVersion)
      return fileError(File,
                       formatv("it is of version {0}, and this gridfold reads up to version {1}",
                               Version, FactsVersion));
    list(Top["kernels"], "kernels", [&](JsonText V, const Twine &Where) { readKernel(V, Where); });
    if (!Problem.empty())
      return fileError(File, Problem);
    return std::move(Result);
  }

private:
  void fail(const Twine &Where, const Twine &Why) {
    if (Problem.empty())
      Problem = printable((Where + ": " + Why).str());
  }

  void warn(const Twine &Where, function_ref<std::string()> Why) {
    if (KeepsKernels && Result.Warnings.size() < MaxWarnings)
      Result.Warnings.push_back(printable((File + ": " + Where + ": " + Why()).str()));
  }

  Fields object(JsonText V, const Twine &Where, ArrayRef<StringRef> Keys) {
    Fields Found;
    if (!V.isObject()) {
      fail(Where, "expected an object");
      return Found;
    }
    V.forEach([&](StringRef Key, JsonText Member) {
      if (const StringRef *Known = find(Keys, Key); Known != Keys.end())
        Found.Members.emplace_back(*Known, Member);
      else
        warn(Where,
             [&] { return "unknown key '" + Key.str() + "'" + didYouMean(nearest(Key, Keys)); });
      return true;
    });
    return Found;
  }

  void list(const JsonText *V, const Twine &Where,
            function_ref<void(JsonText, const Twine &)> Read) {
    if (!V)
      return;
    if (!V->isList())
      return fail(Where, "expected a list");
    size_t Index = 0;
    V->forEach([&](StringRef, JsonText Item) {
      Read(Item, Where + "[" + Twine(Index) + "]");
      ++Index;
      return Problem.empty();
    });
  }

  bool flag(const JsonText *V, bool Default, const Twine &Where) {
    if (V && !V->boolean())
      fail(Where, "expected true or false");
    return V ? V->boolean().value_or(Default) : Default;
  }

  uint64_t whole(JsonText V, uint64_t Min, uint64_t Max, const Twine &Where) {
    const std::optional<uint64_t> Number = V.number().value_or(nullptr).getAsUINT64();
    if (Number && Min <= *Number && *Number <= Max)
      return *Number;
    fail(Where, formatv("expected a whole number from {0} to {1}", Min, Max));
    return Min;
  }

  /// A number is the range of itself.
  std::pair<JsonText, JsonText> ends(JsonText V, const Twine &Where) {
    const auto Ends = firstItems<3>(V);
    if (Ends.size() != (V.isList() ? 2 : 1) || !Ends.front().isNumber() ||
        !Ends.back().isNumber()) {
      fail(Where, "expected a number, or [least, most]");
      return {V, V};
    }
    const json::Value Min = Ends.front().number().value_or(nullptr);
    const json::Value Max = Ends.back().number().value_or(nullptr);
    if (Min.getAsNull() || Max.getAsNull())
      fail(Where, "the number is too large, too small or too long to be held");
    else if (Min.getAsUINT64() && Max.getAsUINT64()     ? Min.getAsUINT64() > Max.getAsUINT64()
             : Min.getAsInteger() && Max.getAsInteger() ? Min.getAsInteger() > Max.getAsInteger()
                                                        : Min.getAsNumber() > Max.getAsNumber())
      fail(Where, "the least value is above the most");
    return {Ends.front(), Ends.back()};
  }

  Dim3<Interval> box(const JsonText *V, uint32_t Limit, const Twine &Where) {
    Dim3<Interval> Box;
    if (!V || V->isNull())
      return Box;
    const auto Sizes = firstItems<NumDims + 1>(*V);
    if (Sizes.empty() || Sizes.size() > NumDims)
      fail(Where, "expected one to three sizes");
    Box.fill(Interval::exactly(1));
    for (auto [Size, Given] : zip(Box, Sizes)) {
      Size = {};
      if (Given.isNull())
        continue;
      const auto [Min, Max] = ends(Given, Where);
      Size = {saturate32(whole(Min, 1, Limit, Where)), saturate32(whole(Max, 1, Limit, Where))};
    }
    return Box;
  }

  ArgumentFact readBits(uint64_t Index, JsonText Bytes, JsonText Bits, const Twine &Where) {
    const uint64_t Size = whole(Bytes, 1, sizeof(uint64_t), Where);
    if (!isPowerOf2_64(Size))
      fail(Where, R"("bytes" must be 1, 2, 4 or 8)");
    const auto [Min, Max] = ends(Bits, Where);
    const uint64_t Limit = maxUIntN(Size * 8);
    return {Index, Size, whole(Min, 0, Limit, Where), whole(Max, 0, Limit, Where)};
  }

  void readField(JsonText V, Launch &Into, const Twine &Where) {
    const Fields Given = object(V, Where, {"argument", "offset", "bytes", "bits"});
    if (Given.Members.size() != 4)
      return fail(Where, R"(it needs "argument", "offset", "bytes" and "bits")");
    if (Into.Arguments.size() > 2 * MaxArgumentIndex)
      return fail(Where, "the launch has too many fields");
    Into.Arguments.push_back(readBits(whole(*Given["argument"], 0, MaxArgumentIndex, Where),
                                      *Given["bytes"], *Given["bits"], Where));
    Into.Arguments.back().Field = whole(*Given["offset"], 0, MaxU32, Where);
  }

  void readArgument(uint64_t Index, JsonText V, LaunchFact &Into, const Twine &Where) {
    const Fields Given = V.isObject() ? object(V, Where, {"value", "bytes", "bits", "grid"})
                                      : Fields{{{"value", V}}};
    const JsonText *Grid = Given["grid"];
    const Coverage Covered = coverageNamed(Grid ? Grid->string().value_or("") : "");
    if (Grid && Covered == Coverage::None)
      fail(Where, R"("grid" must be "covers" or "equals")");
    const JsonText *Bytes = Given["bytes"];
    const JsonText *Bits = Given["bits"];
    const JsonText *Value = Given["value"];
    if (!Bytes != !Bits || (Bits && Value))
      return fail(Where, R"(give either "value", or "bytes" and "bits")");
    if (Bits) {
      Into.Known.Arguments.push_back(readBits(Index, *Bytes, *Bits, Where));
      Into.Known.Arguments.back().Covered = Covered;
      return;
    }
    TypedArgument &Typed = Into.Typed.emplace_back(TypedArgument{Index, nullptr, nullptr, Covered});
    if (const std::optional<bool> Truth = Value ? Value->boolean() : std::nullopt) {
      Typed.Min = Typed.Max = *Truth;
    } else if (Value) {
      const auto [Min, Max] = ends(*Value, Where);
      Typed.Min = Min.number().value_or(nullptr);
      Typed.Max = Max.number().value_or(nullptr);
    }
  }

  void readArguments(JsonText V, LaunchFact &Into, const Twine &Where) {
    if (!V.isObject())
      return fail(Where, R"("arguments" must be an object, as in {"0": 100})");
    std::map<uint64_t, JsonText> ByIndex;
    V.forEach([&](StringRef Key, JsonText Value) {
      uint64_t Index = 0;
      if (Key.getAsInteger(10, Index) || Index > MaxArgumentIndex ||
          !ByIndex.emplace(Index, Value).second)
        fail(Where,
             "'" + Key + "' is not the position of an argument, counted from 0, or repeats one");
      return Problem.empty();
    });
    for (const auto &[Index, Value] : ByIndex)
      readArgument(Index, Value, Into, Where + ".arguments." + Twine(Index));
  }

  LaunchFact readLaunch(JsonText V, const Twine &Where) {
    const Fields Given = object(
        V, Where, {"block", "grid", "max_threads", "arguments", "fields", "dynamic_lds", "count"});
    LaunchFact Fact;
    Fact.Known.Block = box(Given["block"], MaxFlatSize, Where + ".block");
    Fact.Known.Grid = box(Given["grid"], MaxU32, Where + ".grid");
    Fact.Known.MayUseDynamicLds = flag(Given["dynamic_lds"], true, Where + ".dynamic_lds");
    if (const JsonText *Threads = Given["max_threads"])
      Fact.Known.MaxThreads = whole(*Threads, 1, MaxFlatSize, Where + ".max_threads");
    if (const JsonText *Count = Given["count"])
      Fact.Count = whole(*Count, 0, UINT64_MAX, Where + ".count");
    if (Given["block"] && !Fact.Known.bounds().tightened())
      fail(Where, "the block has more than " + Twine(Fact.Known.MaxThreads) + " threads");
    if (const JsonText *Arguments = Given["arguments"])
      readArguments(*Arguments, Fact, Where);
    list(Given["fields"], Where + ".fields",
         [&](JsonText Field, const Twine &Place) { readField(Field, Fact.Known, Place); });
    Fact.Known.sortArguments();
    if (std::ranges::adjacent_find(Fact.Known.Arguments, {}, &ArgumentFact::place) !=
        Fact.Known.Arguments.end())
      fail(Where, "two fields have the same argument and offset");
    return Fact;
  }

  void readKernel(JsonText V, const Twine &Where) {
    const Fields Given =
        object(V, Where, {"name", "demangled", "uniform", "launches", "slower_variants"});
    const std::string Name = Given["name"] ? Given["name"]->string().value_or("") : "";
    if (Name.empty())
      return fail(Where, "it needs a \"name\"");
    if (!KeepsKernels)
      Result.Kernels.clear();
    const auto [Entry, IsNew] = Result.Kernels.try_emplace(Name);
    KernelFacts &Kernel = Entry->second;
    Kernel.Uniform = flag(Given["uniform"], false, Where + ".uniform") && (IsNew || Kernel.Uniform);
    list(Given["launches"], Where + ".launches", [&](JsonText Launch, const Twine &Place) {
      if (const LaunchFact Fact = readLaunch(Launch, Place); KeepsKernels)
        Kernel.add(Fact);
    });
    list(Given["slower_variants"], Where + ".slower_variants",
         [&](JsonText Slot, const Twine &Place) {
           Kernel.Slower.insert(whole(Slot, 1, MaxVariantNumber, Place));
         });
    if (Kernel.Launches.empty() && Kernel.Slower.empty())
      warn(Where, [] { return "it has no \"launches\", so it says nothing"; });
  }

  StringRef File;
  bool KeepsKernels;
  std::string Problem;
  Facts Result;
};

Error tooLarge(StringRef Name) {
  return fileError(Name, "a facts file may have at most " + Twine(MaxFactsBytes >> 20) + " MiB");
}

} // namespace

Expected<Facts> parseFacts(std::unique_ptr<MemoryBuffer> File) {
  const std::string Name = File->getBufferIdentifier().str();
  if (File->getBufferSize() > MaxFactsBytes)
    return tooLarge(Name);
  auto Root = checkJsonFile(File);
  if (!Root)
    return Root.takeError();
  // A first reading keeps nothing, so that a large file with a mistake takes no memory to refuse.
  if (Error E = Reader(Name, /*KeepsKernels=*/false).read(*Root).takeError())
    return E;
  return Reader(Name, /*KeepsKernels=*/true).read(*Root);
}

Expected<Facts> readFacts(StringRef Path) {
  if (uint64_t Size = 0; !sys::fs::file_size(Path, Size) && Size > MaxFactsBytes)
    return tooLarge(Path);
  auto File = readFile(Path);
  return File ? parseFacts(std::move(*File)) : File.takeError();
}

} // namespace gridfold
