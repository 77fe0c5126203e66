#include "gridfold/Launch/Facts.h"

#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Files.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gridfold {

namespace {

/// Keeps a file small however many runs are merged into it.
constexpr size_t MaxLaunches = 32;

/// LLVM's own test takes -0.0 for 0, and compares integers past 2^63 as doubles.
bool isSame(const json::Value &A, const json::Value &B) {
  return A == B && A.getAsUINT64() == B.getAsUINT64();
}

json::Value range(const json::Value &Min, const json::Value &Max) {
  return isSame(Min, Max) ? Min : json::Array{Min, Max};
}

json::Value boxOf(const Dim3<Interval> &Box, uint32_t Limit) {
  json::Array Sizes;
  for (Interval Size : Box)
    Sizes.push_back(Size.Min <= 1 && Size.Max == MaxU32
                        ? nullptr
                        : range(std::max(Size.Min, 1U), std::min(Size.Max, Limit)));
  return Sizes;
}

json::Value launchOf(const LaunchFact &Fact) {
  const Launch &L = Fact.Known;
  json::Object Arguments;
  auto Add = [&](uint64_t Index, json::Object Fields, Coverage Covered) {
    if (Covered != Coverage::None)
      Fields["grid"] = Covered;
    Arguments[utostr(Index)] = std::move(Fields);
  };
  json::Array Parts;
  for (const ArgumentFact &A : L.Arguments) {
    json::Object Bits{{"bytes", A.Bytes}, {"bits", range(A.Min, A.Max)}};
    if (!A.Field) {
      Add(A.Index, std::move(Bits), A.Covered);
      continue;
    }
    Bits["argument"] = A.Index;
    Bits["offset"] = *A.Field;
    Parts.push_back(std::move(Bits));
  }
  for (const TypedArgument &A : Fact.Typed)
    Add(A.Index, A.Min.getAsNull() ? json::Object() : json::Object{{"value", range(A.Min, A.Max)}},
        A.Covered);
  json::Object Fields{{"block", boxOf(L.Block, MaxFlatSize)},
                      {"grid", boxOf(L.Grid, MaxU32)},
                      {"dynamic_lds", L.MayUseDynamicLds}};
  if (!Arguments.empty())
    Fields["arguments"] = std::move(Arguments);
  if (!Parts.empty())
    Fields["fields"] = std::move(Parts);
  if (L.MaxThreads != MaxFlatSize)
    Fields["max_threads"] = L.MaxThreads;
  if (Fact.Count != 0)
    Fields["count"] = Fact.Count;
  return Fields;
}

void widen(LaunchFact &Into, const LaunchFact &Other) {
  Into.Known = Into.Known.join(Other.Known);
  erase_if(Into.Typed, [&](const TypedArgument &A) { return !is_contained(Other.Typed, A); });
  Into.Count = SaturatingAdd(Into.Count, Other.Count);
}

} // namespace

bool TypedArgument::operator==(const TypedArgument &Other) const {
  return Index == Other.Index && isSame(Min, Other.Min) && isSame(Max, Other.Max) &&
         Covered == Other.Covered;
}

void KernelFacts::add(const LaunchFact &New) {
  for (LaunchFact &Old : Launches)
    if (Old.Known == New.Known && Old.Typed == New.Typed)
      return widen(Old, New);
  if (Launches.size() < MaxLaunches)
    return Launches.push_back(New);
  // A block shape is worth more than the rest, so it is the last thing to be given up.
  widen(*min_element(Launches,
                     [&](const LaunchFact &A, const LaunchFact &B) {
                       return std::tuple(A.Known.Block != New.Known.Block,
                                         !A.Known.contains(New.Known), A.Count) <
                              std::tuple(B.Known.Block != New.Known.Block,
                                         !B.Known.contains(New.Known), B.Count);
                     }),
        New);
}

void addSites(Facts &F, ArrayRef<LaunchSite> Sites) {
  for (const LaunchSite &Site : Sites)
    for (const Launch &L : Site.Launches)
      if (L.bounds().tightened())
        F.Kernels.try_emplace(Site.Kernel, KernelFacts{{}, /*Uniform=*/true})
            .first->second.add({L, {}, Site.Count});
}

// A launch has one line, so that the file is easy to edit and to compare.
void printFacts(const Facts &F, raw_ostream &OS) {
  OS << "{\n  \"version\": " << FactsVersion << ",\n  \"kernels\": [";
  ListSeparator Kernels(",");
  for (const auto &[Name, Kernel] : F.Kernels) {
    OS << Kernels << "\n    {\n      \"name\": " << json::Value(json::fixUTF8(Name));
    if (const std::string Readable = displayName(Name); Readable != Name)
      OS << ",\n      \"demangled\": " << json::Value(json::fixUTF8(Readable));
    if (!Kernel.Slower.empty())
      OS << ",\n      \"slower_variants\": " << json::Value(json::Array(Kernel.Slower));
    OS << ",\n      \"uniform\": " << json::Value(Kernel.Uniform) << ",\n      \"launches\": [";
    ListSeparator Launches(",");
    for (const LaunchFact &Fact : Kernel.Launches)
      OS << Launches << "\n        " << launchOf(Fact);
    OS << "\n      ]\n    }";
  }
  OS << "\n  ]\n}\n";
}

Error writeFacts(const Facts &F, StringRef Path) {
  return writeFile(Path, [&](raw_ostream &OS) { printFacts(F, OS); });
}

} // namespace gridfold
