#include "gridfold/Model/Launch.h"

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
        Result.Arguments.push_back(
            {A.Index, A.Bytes, std::min(A.Min, B.Min), std::max(A.Max, B.Max)});
  Result.MayUseDynamicLds = MayUseDynamicLds || Other.MayUseDynamicLds;
  return Result;
}

LaunchBounds Launch::bounds() const {
  LaunchBounds Bounds;
  Bounds.Uniform = true;
  for (unsigned D = 0; D < NumDims; ++D) {
    Bounds.Shape[D] = Bounds.Shape[D].meet(Block[D]);
    Bounds.Groups[D] = Bounds.Groups[D].meet(Grid[D]);
  }
  return Bounds;
}

std::string Launch::describe() const {
  std::string Text = "block " + describeBox(Block) + ", grid " + describeBox(Grid);
  for (const ArgumentFact &A : Arguments)
    Text += formatv(", argument {0} = {1}", A.Index, describeValues(A.Min, A.Max));
  return Text;
}

json::Value toJSON(const Interval &V) { return json::Array{V.Min, V.Max}; }

bool fromJSON(const json::Value &J, Interval &V, json::Path P) {
  std::array<uint64_t, 2> Ends{};
  const bool IsValid = detail::decode(J, Ends, P);
  V = {saturate32(Ends[0]), saturate32(Ends[1])};
  return IsValid;
}

template <> struct JsonFields<ArgumentFact> {
  static void visit(auto &V, auto Visit) {
    Visit("index", V.Index);
    Visit("bytes", V.Bytes);
    Visit("min", V.Min);
    Visit("max", V.Max);
  }
};
GRIDFOLD_DEFINE_JSON(ArgumentFact)

template <> struct JsonFields<Launch> {
  static void visit(auto &V, auto Visit) {
    Visit("block", V.Block);
    Visit("grid", V.Grid);
    Visit("arguments", V.Arguments);
    Visit("dynamic_lds", V.MayUseDynamicLds);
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
