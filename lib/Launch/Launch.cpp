#include "gridfold/Launch/Launch.h"

#include "gridfold/Support/JsonFields.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {

Launch Launch::join(const Launch &Other) const {
  Launch Result;
  for (unsigned D = 0; D < NumDims; ++D) {
    Result.Block[D] = Block[D].join(Other.Block[D]);
    Result.Grid[D] = Grid[D].join(Other.Grid[D]);
  }
  for (const ArgumentFact &A : Arguments)
    for (const ArgumentFact &B : Other.Arguments)
      if (A.Index == B.Index && A.Bytes == B.Bytes)
        Result.Arguments.push_back({A.Index, A.Bytes, std::min(A.Min, B.Min),
                                    std::max(A.Max, B.Max), std::min(A.Covered, B.Covered)});
  Result.MayUseDynamicLds = MayUseDynamicLds || Other.MayUseDynamicLds;
  Result.MaxThreads = std::max(MaxThreads, Other.MaxThreads);
  return Result;
}

std::optional<Launch> Launch::meet(const Launch &Other) const {
  Launch Result = *this;
  for (unsigned D = 0; D < NumDims; ++D) {
    Result.Block[D] = Block[D].meet(Other.Block[D]);
    Result.Grid[D] = Grid[D].meet(Other.Grid[D]);
  }
  for (const ArgumentFact &B : Other.Arguments) {
    const auto A =
        find_if(Result.Arguments, [&](const ArgumentFact &Own) { return Own.Index == B.Index; });
    if (A == Result.Arguments.end()) {
      Result.Arguments.push_back(B);
      continue;
    }
    *A = {A->Index, A->Bytes, std::max(A->Min, B.Min), std::min(A->Max, B.Max),
          std::max(A->Covered, B.Covered)};
    if (A->Bytes != B.Bytes || A->Min > A->Max)
      return std::nullopt;
  }
  Result.sortArguments();
  Result.MayUseDynamicLds &= Other.MayUseDynamicLds;
  Result.MaxThreads = std::min(MaxThreads, Other.MaxThreads);
  return Result.bounds().tightened() ? std::optional(Result) : std::nullopt;
}

void Launch::sortArguments() {
  sort(Arguments, [](const ArgumentFact &A, const ArgumentFact &B) { return A.Index < B.Index; });
}

LaunchBounds Launch::bounds() const {
  LaunchBounds Bounds;
  Bounds.Uniform = true;
  Bounds.Flat.Max = std::min(saturate32(MaxThreads), MaxFlatSize);
  for (unsigned D = 0; D < NumDims; ++D) {
    Bounds.Shape[D] = Bounds.Shape[D].meet(Block[D]);
    Bounds.Groups[D] = Bounds.Groups[D].meet(Grid[D]);
  }
  return Bounds;
}

std::string Launch::describe() const {
  std::string Text = "block " + describeBox(Block) + ", grid " + describeBox(Grid);
  if (MaxThreads != MaxFlatSize)
    Text += formatv(", at most {0} threads", MaxThreads);
  for (const ArgumentFact &A : Arguments) {
    if (A.Min != 0 || A.Max != maxUIntN(std::clamp<uint64_t>(A.Bytes, 1, 8) * 8))
      Text += formatv(", argument {0} = {1}", A.Index, describeValues(A.Min, A.Max));
    if (A.Covered != Coverage::None)
      Text += formatv(", the grid {0} argument {1}", coverageName(A.Covered), A.Index);
  }
  return Text;
}

json::Value toJSON(const Interval &V) { return json::Array{V.Min, V.Max}; }

bool fromJSON(const json::Value &J, Interval &V, json::Path P) {
  std::array<uint64_t, 2> Ends{};
  const bool IsValid = detail::decode(J, Ends, P);
  V = {saturate32(Ends[0]), saturate32(Ends[1])};
  return IsValid;
}

StringRef coverageName(Coverage C) {
  static constexpr std::array Names{"", "covers", "equals"};
  return Names[static_cast<size_t>(C)];
}

Coverage coverageNamed(StringRef Name) {
  for (Coverage C : {Coverage::Covers, Coverage::Equals})
    if (Name == coverageName(C))
      return C;
  return Coverage::None;
}

json::Value toJSON(const Coverage &V) { return coverageName(V); }

bool fromJSON(const json::Value &J, Coverage &V, json::Path P) {
  V = coverageNamed(J.getAsString().value_or(""));
  if (J.getAsString() == coverageName(V))
    return true;
  P.report("expected a relation to the grid");
  return false;
}

template <> struct JsonFields<ArgumentFact> {
  static void visit(auto &V, auto Visit) {
    Visit("index", V.Index);
    Visit("bytes", V.Bytes);
    Visit("min", V.Min);
    Visit("max", V.Max);
    Visit("grid", V.Covered);
  }
};
GRIDFOLD_DEFINE_JSON(ArgumentFact)

template <> struct JsonFields<Launch> {
  static void visit(auto &V, auto Visit) {
    Visit("block", V.Block);
    Visit("grid", V.Grid);
    Visit("arguments", V.Arguments);
    Visit("dynamic_lds", V.MayUseDynamicLds);
    Visit("max_threads", V.MaxThreads);
  }
};
GRIDFOLD_DEFINE_JSON(Launch)

template <> struct JsonFields<LaunchSite> {
  static void visit(auto &V, auto Visit) {
    Visit("kernel", V.Kernel);
    Visit("file", V.File);
    Visit("line", V.Line);
    Visit("launches", V.Launches);
    Visit("certain", V.IsCertain);
    Visit("count", V.Count);
  }
};
GRIDFOLD_DEFINE_JSON(LaunchSite)

template <> struct JsonFields<HostKernel> {
  static void visit(auto &V, auto Visit) {
    Visit("name", V.Name);
    Visit("shared", V.Shared);
    Visit("configured", V.IsConfigured);
  }
};
GRIDFOLD_DEFINE_JSON(HostKernel)

template <> struct JsonFields<LaunchManifest> {
  static void visit(auto &V, auto Visit) {
    Visit("kernels", V.Kernels);
    Visit("sites", V.Sites);
  }
};
GRIDFOLD_DEFINE_JSON(LaunchManifest)

} // namespace gridfold
