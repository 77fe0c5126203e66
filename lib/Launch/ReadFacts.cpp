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

/// Keeps the first problem, and goes on with harmless values.
class Reader {
public:
  explicit Reader(std::string File) : File(std::move(File)) {}

  Expected<Facts> read(const json::Value &Root) {
    const json::Object *Top = Root.getAsObject();
    const std::optional<int64_t> Version = Top ? Top->getInteger("version") : std::nullopt;
    if (!Version || *Version < 1)
      return fileError(File, "not a facts file: it needs to be an object with \"version\": 1");
    if (*Version > FactsVersion)
      return fileError(File,
                       formatv("it is of version {0}, and this gridfold reads up to version {1}",
                               *Version, FactsVersion));
    object(Root, "the file", {"$schema", "version", "kernels"});
    for (const auto &[Index, Kernel] : enumerate(list(*Top, "kernels", "the file")))
      readKernel(Kernel, formatv("kernels[{0}]", Index));
    if (!Problem.empty())
      return fileError(File, Problem);
    return std::move(Result);
  }

private:
  void fail(const Twine &Where, const Twine &Why) {
    if (Problem.empty())
      Problem = printable((Where + ": " + Why).str());
  }

  const json::Object &object(const json::Value &V, const std::string &Where,
                             ArrayRef<StringRef> Keys) {
    static const json::Object Empty;
    if (!V.getAsObject()) {
      fail(Where, "expected an object");
      return Empty;
    }
    for (const json::Object::value_type *Member : json::sortedElements(*V.getAsObject()))
      if (const StringRef Key = Member->first;
          !is_contained(Keys, Key) && Result.Warnings.size() < MaxWarnings)
        Result.Warnings.push_back(printable(formatv("{0}: {1}: unknown key '{2}'{3}", File, Where,
                                                    Key, didYouMean(nearest(Key, Keys)))));
    return *V.getAsObject();
  }

  ArrayRef<json::Value> list(const json::Object &Parent, StringRef Key, const std::string &Where) {
    const json::Array *Items = Parent.getArray(Key);
    if (!Items && Parent.get(Key))
      fail(Where, "\"" + Key + "\" must be a list");
    return Items ? ArrayRef(Items->data(), Items->size()) : ArrayRef<json::Value>();
  }

  bool flag(const json::Object &Parent, StringRef Key, bool Default, const std::string &Where) {
    if (Parent.get(Key) && !Parent.getBoolean(Key))
      fail(Where, "\"" + Key + "\" must be true or false");
    return Parent.getBoolean(Key).value_or(Default);
  }

  uint64_t number(const json::Value &V, uint64_t Min, uint64_t Max, const std::string &Where) {
    const std::optional<uint64_t> Number = V.getAsUINT64();
    if (Number && Min <= *Number && *Number <= Max)
      return *Number;
    fail(Where, formatv("expected a whole number from {0} to {1}", Min, Max));
    return Min;
  }

  /// A number is the range of itself.
  std::pair<const json::Value &, const json::Value &> ends(const json::Value &V,
                                                           const std::string &Where) {
    const json::Array *Pair = V.getAsArray();
    const bool IsPair = Pair && Pair->size() == 2;
    const json::Value &Min = IsPair ? Pair->front() : V;
    const json::Value &Max = IsPair ? Pair->back() : V;
    if (!Min.getAsNumber() || !Max.getAsNumber())
      fail(Where, "expected a number, or [least, most]");
    else if (Min.getAsUINT64() && Max.getAsUINT64() ? Min.getAsUINT64() > Max.getAsUINT64()
                                                    : Min.getAsNumber() > Max.getAsNumber())
      fail(Where, "the least value is above the most");
    return {Min, Max};
  }

  Dim3<Interval> box(const json::Value *V, uint32_t Limit, const std::string &Where) {
    Dim3<Interval> Box;
    if (!V)
      return Box;
    const ArrayRef<json::Value> Sizes =
        V->getAsArray() ? ArrayRef(V->getAsArray()->data(), V->getAsArray()->size()) : ArrayRef(*V);
    if (Sizes.empty() || Sizes.size() > NumDims)
      fail(Where, "expected one to three sizes");
    Box.fill(Interval::exactly(1));
    for (auto [Size, Given] : zip(Box, Sizes)) {
      Size = {};
      if (Given.getAsNull())
        continue;
      const auto [Min, Max] = ends(Given, Where);
      Size = {saturate32(number(Min, 1, Limit, Where)), saturate32(number(Max, 1, Limit, Where))};
    }
    return Box;
  }

  void readArgument(uint64_t Index, const json::Value &V, LaunchFact &Into,
                    const std::string &Where) {
    const json::Object Bare{{"value", V}};
    const json::Object &Fields =
        V.getAsObject() ? object(V, Where, {"value", "bytes", "bits", "grid"}) : Bare;
    Coverage Covered = Coverage::None;
    json::Path::Root Ignored;
    if (const json::Value *Word = Fields.get("grid"); Word && !fromJSON(*Word, Covered, Ignored))
      fail(Where, R"("grid" must be "covers" or "equals")");
    const json::Value *Bytes = Fields.get("bytes");
    const json::Value *Bits = Fields.get("bits");
    const json::Value *Value = Fields.get("value");
    if (!Bytes != !Bits || (Bits && Value))
      return fail(Where, R"(give either "value", or "bytes" and "bits")");
    if (!Bits) {
      Into.Typed.push_back({Index, nullptr, nullptr, Covered});
      if (Value)
        std::tie(Into.Typed.back().Min, Into.Typed.back().Max) = ends(*Value, Where);
      return;
    }
    const uint64_t Size = number(*Bytes, 1, sizeof(uint64_t), Where);
    if (!isPowerOf2_64(Size))
      fail(Where, R"("bytes" must be 1, 2, 4 or 8)");
    const auto [Min, Max] = ends(*Bits, Where);
    const uint64_t Limit = maxUIntN(Size * 8);
    Into.Known.Arguments.push_back(
        {Index, Size, number(Min, 0, Limit, Where), number(Max, 0, Limit, Where), Covered});
  }

  LaunchFact readLaunch(const json::Value &V, const std::string &Where) {
    const json::Object &Fields =
        object(V, Where, {"block", "grid", "max_threads", "arguments", "dynamic_lds", "count"});
    LaunchFact Fact;
    Fact.Known.Block = box(Fields.get("block"), MaxFlatSize, Where + ".block");
    Fact.Known.Grid = box(Fields.get("grid"), MaxU32, Where + ".grid");
    Fact.Known.MayUseDynamicLds = flag(Fields, "dynamic_lds", true, Where);
    if (const json::Value *Threads = Fields.get("max_threads"))
      Fact.Known.MaxThreads = number(*Threads, 1, MaxFlatSize, Where + ".max_threads");
    if (const json::Value *Count = Fields.get("count"))
      Fact.Count = number(*Count, 0, UINT64_MAX, Where + ".count");
    if (!Fact.Known.bounds().tightened())
      fail(Where, "the block has more than " + Twine(Fact.Known.MaxThreads) + " threads");
    const json::Object *Arguments = Fields.getObject("arguments");
    if (!Arguments && Fields.get("arguments"))
      fail(Where, R"("arguments" must be an object, as in {"0": 100})");
    if (!Arguments)
      return Fact;
    std::map<uint64_t, const json::Value *> ByIndex;
    for (const json::Object::value_type *Member : json::sortedElements(*Arguments)) {
      uint64_t Index = 0;
      if (StringRef(Member->first).getAsInteger(10, Index) || Index > MaxArgumentIndex ||
          !ByIndex.emplace(Index, &Member->second).second)
        fail(Where, "'" + StringRef(Member->first) +
                        "' is not the position of an argument, counted from 0, or repeats one");
    }
    for (const auto &[Index, Value] : ByIndex)
      readArgument(Index, *Value, Fact, formatv("{0}.arguments.{1}", Where, Index));
    return Fact;
  }

  void readKernel(const json::Value &V, const std::string &Where) {
    const json::Object &Fields = object(V, Where, {"name", "demangled", "uniform", "launches"});
    const StringRef Name = Fields.getString("name").value_or("");
    if (Name.empty())
      return fail(Where, "it needs a \"name\"");
    const auto [Entry, IsNew] = Result.Kernels.try_emplace(Name.str());
    KernelFacts &Kernel = Entry->second;
    Kernel.Uniform = flag(Fields, "uniform", false, Where) && (IsNew || Kernel.Uniform);
    for (const auto &[Index, Launch] : enumerate(list(Fields, "launches", Where)))
      if (const LaunchFact Fact = readLaunch(Launch, formatv("{0}.launches[{1}]", Where, Index));
          Problem.empty())
        Kernel.add(Fact);
  }

  std::string File;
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
  auto Root = parseJsonFile(std::move(File));
  return Root ? Reader(Name).read(*Root) : Root.takeError();
}

Expected<Facts> readFacts(StringRef Path) {
  if (uint64_t Size = 0; !sys::fs::file_size(Path, Size) && Size > MaxFactsBytes)
    return tooLarge(Path);
  auto File = readFile(Path);
  return File ? parseFacts(std::move(*File)) : File.takeError();
}

} // namespace gridfold
