#include "gridfold/Launch/Launch.h"

#include "gridfold/Launch/GuardKind.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gridfold {

Launch Launch::join(const Launch &Other) const {
  Launch Result = *this;
  for (auto Kind : GuardKinds)
    Kind().join(Result, Other);
  return Result;
}

std::optional<Launch> Launch::meet(const Launch &Other) const {
  Launch Result = *this;
  if (!all_of(GuardKinds, [&](auto Kind) { return Kind().meet(Result, Other); }) ||
      !Result.bounds().tightened())
    return std::nullopt;
  return Result;
}

void Launch::sortArguments() {
  sort(Arguments, [](const ArgumentFact &A, const ArgumentFact &B) {
    return std::pair(A.place(), A.Bytes) < std::pair(B.place(), B.Bytes);
  });
}

LaunchBounds Launch::bounds() const {
  LaunchBounds Bounds;
  Bounds.Uniform = true;
  for (auto Kind : GuardKinds)
    Kind().bound(*this, Bounds);
  return Bounds;
}

std::string Launch::describe() const {
  std::vector<std::string> Phrases;
  for (auto Kind : GuardKinds)
    Kind().describe(*this, Phrases);
  return llvm::join(Phrases, ", ");
}

json::Value toJSON(const Interval &V) { return json::Array{V.Min, V.Max}; }

bool fromJSON(const json::Value &J, Interval &V, json::Path P) {
  std::array<uint64_t, 2> Ends{};
  const bool IsValid = detail::decode(J, Ends, P);
  V = {saturate32(Ends[0]), saturate32(Ends[1])};
  return IsValid;
}

json::Value toJSON(const Launch &V) {
  json::Object Object;
  for (auto Kind : GuardKinds)
    Kind().write(V, Object);
  return Object;
}

bool fromJSON(const json::Value &J, Launch &V, json::Path P) {
  const json::Object *Object = J.getAsObject();
  if (!Object)
    P.report("expected an object");
  return Object && all_of(GuardKinds, [&](auto Kind) { return Kind().read(*Object, V, P); });
}

template <> struct JsonFields<LaunchSite> {
  static void visit(auto &V, auto Visit) {
    Visit("kernel", V.Kernel);
    Visit("file", V.File);
    Visit("line", V.Line);
    Visit("launches", V.Launches);
    Visit("certain", V.IsCertain);
    Visit("count", V.Count);
    Visit("dynamic_lds_bytes", V.DynamicLds);
    Visit("guessed", V.IsGuessed);
    Visit("obstacle", V.Obstacle);
    Visit("graph_node", V.IsNode);
    Visit("threads_by_wave", V.ThreadsByWave);
    Visit("only_for_wave", V.OnlyForWave);
  }
};
GRIDFOLD_DEFINE_JSON(LaunchSite)

template <> struct JsonFields<HostKernel> {
  static void visit(auto &V, auto Visit) {
    Visit("name", V.Name);
    Visit("shared", V.Shared);
    Visit("address_taken", V.IsAddressTaken);
    Visit("cooperative", V.IsCooperative);
    Visit("for_other_files", V.IsForOtherFiles);
  }
};
GRIDFOLD_DEFINE_JSON(HostKernel)

template <> struct JsonFields<LaunchManifest> {
  static void visit(auto &V, auto Visit) {
    Visit("kernels", V.Kernels);
    Visit("sites", V.Sites);
    Visit("unread", V.Unread);
  }
};
GRIDFOLD_DEFINE_JSON(LaunchManifest)

} // namespace gridfold
