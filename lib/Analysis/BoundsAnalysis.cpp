#include "gridfold/Analysis/BoundsAnalysis.h"

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Support/Fixpoint.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {
namespace {

std::vector<BoundsPart> listParts() {
  std::vector<BoundsPart> Parts;
  auto AddEnds = [&](const std::string &Name, auto Get) {
    Parts.push_back({"min " + Name, [=](const LaunchBounds &B) { return utostr(Get(B).Min); }});
    Parts.push_back({"max " + Name, [=](const LaunchBounds &B) { return utostr(Get(B).Max); }});
  };
  AddEnds("flat size", [](const LaunchBounds &B) { return B.Flat; });
  for (unsigned D = 0; D < NumDims; ++D) {
    AddEnds(std::string("size ") + "xyz"[D], [=](const LaunchBounds &B) { return B.Shape[D]; });
    AddEnds(std::string("groups ") + "xyz"[D], [=](const LaunchBounds &B) { return B.Groups[D]; });
  }
  AddEnds("waves",
          [](const LaunchBounds &B) { return B.Waves.Present ? B.Waves.Waves : Interval{}; });
  Parts.push_back({"clusters", [](const LaunchBounds &B) { return B.Clusters.describe(); }});
  Parts.push_back({"uniform", [](const LaunchBounds &B) { return B.Uniform ? "yes" : "no"; }});
  return Parts;
}

} // namespace

ArrayRef<BoundsPart> boundsParts() {
  static const std::vector<BoundsPart> Parts = listParts();
  return Parts;
}

BoundsAnalysis::BoundsAnalysis(const CallGraph &Calls)
    : Calls(Calls), DeclarationOf(Calls.graph().size()) {
  const Graph &G = Calls.graph();
  std::vector<LaunchBounds> Seeds(G.size(), LaunchBounds::bottom());
  Seeds[CallGraph::UnknownCaller] = LaunchBounds{};
  std::vector<bool> IsEntry(G.size());

  DenseMap<std::tuple<AttributeSet, unsigned, const MDNode *>, uint32_t> Parsed;
  const unsigned SizeKind = Calls.module().ir().getMDKindID(attr::RequiredSize);
  for (NodeId N : Calls.functionNodes()) {
    const Function &F = *Calls.function(N);
    // Clang copies a kernel's bounds to its twin, but kernels with other bounds may call that.
    if (isOpenCLTwin(F))
      continue;
    auto [It, IsNew] = Parsed.try_emplace(
        {F.getAttributes().getFnAttrs(), F.getCallingConv(), F.getMetadata(SizeKind)},
        Declarations.size());
    if (IsNew)
      Declarations.push_back(declaredBounds(F, Calls.module()));
    DeclarationOf[N] = It->second;
    IsEntry[N] = isEntry(F);
    if (IsEntry[N])
      Seeds[N] = declared(N);
  }
  Solved =
      solve(G, Direction::Forward, std::move(Seeds), [&](EdgeId E, const LaunchBounds &Caller) {
        const NodeId Callee = G.edge(E).To;
        return IsEntry[Callee] ? LaunchBounds::bottom() : Caller.meet(declared(Callee));
      });
}

std::optional<Reason> BoundsAnalysis::why(const Function &F, const BoundsPart &Part) const {
  const Graph &G = Calls.graph();
  const NodeId Start = Calls.node(F);
  if (!Solved[Start].Reached)
    return std::nullopt;
  const std::string Value = Part.Show(Solved[Start]);
  const bool IsUnknown = Value == Part.Show(LaunchBounds{});
  auto Carries = [&](EdgeId E) {
    const LaunchBounds &Caller = Solved[G.edge(E).From];
    return Caller.Reached && Part.Show(Caller) == Value;
  };
  std::optional<std::vector<EdgeId>> Path =
      G.shortestPath(Start, Direction::Backward, Carries, [&](NodeId N) {
        return N == CallGraph::UnknownCaller || isEntry(*Calls.function(N)) ||
               (!IsUnknown && Part.Show(declared(N)) == Value);
      });
  // Two cluster shapes join to a value that neither caller has.
  const bool Disagree = !Path;
  if (Disagree)
    Path = G.shortestPath(Start, Direction::Backward, Carries, [&](NodeId N) {
      return none_of(G.leaving(N, Direction::Backward), Carries);
    });

  Reason Result{{}, IsUnknown ? Cause::NotDeclared : Cause::Declared, &F};
  if (Disagree)
    Result.Why = Cause::CallersDisagree;
  for (EdgeId E : Path.value_or(std::vector<EdgeId>())) {
    if (const CallBase *Site = Calls.site(E)) {
      Result.Calls.push_back(Site);
      Result.Origin = Site->getFunction();
      continue;
    }
    const bool IsVisible = Calls.module().isVisibleOutside(*Result.Origin);
    Result.Why = IsVisible ? Cause::VisibleOutside : Cause::AddressEscapes;
    if (const TrackedObject *Escape = Calls.flow().escapeOf(*Result.Origin); Escape && !IsVisible)
      Result.At = Escape->EscapedAt;
  }
  std::ranges::reverse(Result.Calls);
  return Result;
}

} // namespace gridfold
