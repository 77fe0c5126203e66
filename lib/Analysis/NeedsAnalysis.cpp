#include "gridfold/Analysis/NeedsAnalysis.h"

#include "LocalNeeds.h"
#include "gridfold/AMDGPU/NeedAttributes.h"
#include "gridfold/Support/Fixpoint.h"

using namespace llvm;

namespace gridfold {

NeedsAnalysis::NeedsAnalysis(const CallGraph &Calls)
    : Calls(Calls), Sources(Calls.graph().size()), Promises(Calls.graph().size()) {
  std::vector<Needs> Local(Calls.graph().size());
  auto Record = [&](NodeId N, const NeedSource &Source) {
    const Needs Joined = Local[N].join(Source.What);
    if (std::exchange(Local[N], Joined) != Joined)
      Sources[N].push_back(Source);
  };
  Record(CallGraph::UnknownCallee, {Needs::unknown(), Cause::UnknownCallee, nullptr});
  findLocalNeeds(Calls, Record);

  DenseMap<AttributeSet, NeedPromises> Parsed;
  for (NodeId N : Calls.functionNodes()) {
    auto [It, IsNew] = Parsed.try_emplace(Calls.function(N)->getAttributes().getFnAttrs());
    if (IsNew)
      It->second = readNeedPromises(It->first);
    Promises[N] = It->second;
  }
  Solved = solve(Calls.graph(), Direction::Backward, std::move(Local),
                 [&](EdgeId E, const Needs &OfCallee) { return across(E, OfCallee); });
}

Needs NeedsAnalysis::across(EdgeId E, const Needs &OfCallee) const {
  const CallBase *Site = Calls.site(E);
  if (!Site)
    return Needs::bottom();
  const Needs Limited = Promises[Calls.graph().edge(E).To].limit(OfCallee);
  return readNeedPromises(Site->getAttributes().getFnAttrs()).limit(Limited);
}

std::optional<Reason> NeedsAnalysis::whyNeeded(const Function &F, Input I) const {
  // A certain need passes every promise, so its chain may run where a possible need's cannot.
  if (needs(F).Certain.contains(I))
    return why(Calls.node(F), [&](const Needs &N) { return N.Certain.contains(I); });
  return why(Calls.node(F), [&](const Needs &N) { return N.Possible.contains(I); });
}

std::optional<Reason> NeedsAnalysis::whyAgprs(const Function &F) const {
  const Needs Total = needs(F);
  return why(Calls.node(F), [&](const Needs &N) {
    return Total.AnyAgprs ? N.AnyAgprs : N.Agprs != 0 && N.Agprs == Total.Agprs;
  });
}

std::optional<Reason> NeedsAnalysis::why(NodeId Start,
                                         function_ref<bool(const Needs &)> Includes) const {
  if (!Includes(needs(Start)))
    return std::nullopt;
  const Graph &G = Calls.graph();
  auto Carries = [&](EdgeId E) { return Includes(across(E, Solved[G.edge(E).To])); };
  auto SourceIn = [&](NodeId N) -> const NeedSource * {
    const auto *It = find_if(Sources[N], [&](const NeedSource &S) { return Includes(S.What); });
    return It == Sources[N].end() ? nullptr : It;
  };
  std::optional<std::vector<EdgeId>> Path = G.shortestPath(
      Start, Direction::Forward, Carries, [&](NodeId N) { return SourceIn(N) != nullptr; });
  // Only an AGPR count can come from a promise instead of from code.
  if (!Path)
    Path = G.shortestPath(Start, Direction::Forward, Carries, [&](NodeId N) {
      return N != CallGraph::UnknownCallee && Includes(Promises[N].limit({}));
    });
  if (!Path)
    return Reason{{}, Cause::Declared, Calls.function(Start)};

  const NodeId End = Path->empty() ? Start : G.edge(Path->back()).To;
  const NeedSource *Source = SourceIn(End);
  Reason Result{{},
                Source ? Source->Why : Cause::Declared,
                Calls.function(End),
                Source ? Source->At : nullptr};
  for (EdgeId E : *Path)
    Result.Calls.push_back(Calls.site(E));
  if (End == CallGraph::UnknownCallee) {
    Result.At = Result.Calls.back();
    Result.Origin = Result.At->getFunction();
    Result.Calls.pop_back();
  }
  return Result;
}

} // namespace gridfold
