#include "Explain.h"

#include "Chains.h"
#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Launch/KernelNames.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {

namespace {

/// A kernel's explanation stays readable however many functions it calls.
constexpr size_t MaxCalleeNotes = 20;

/// A fact as people state it.
struct Topic {
  StringLiteral Name;
  StringLiteral StatedBy;
  /// Empty if nothing is known.
  std::string (*Show)(const LaunchBounds &);
  /// The start of the names of its parts, after any "min" or "max".
  StringLiteral Parts;
  /// For an unknown that is worth a place in the short view.
  StringLiteral Remedy;
};

constexpr auto Topics = std::to_array<Topic>({
    {"block-size", attr::FlatSize,
     [](const LaunchBounds &B) -> std::string {
       return B.Flat == LaunchBounds::AnySize
                  ? ""
                  : "blocks have " + describeValues(B.Flat.Min, B.Flat.Max) + " threads";
     },
     "flat size",
     "state it with __launch_bounds__, or build with `gridfold cc`, which reads it from the host "
     "code"},
    {"block-shape", attr::RequiredSize,
     [](const LaunchBounds &B) -> std::string {
       const bool SaysMore =
           any_of(B.Shape, [&](Interval I) { return I != Interval{1, B.Flat.Max}; });
       return SaysMore ? "the block is " + describeBox(B.Shape) : "";
     },
     "size ", ""},
    {"grid", attr::MaxGroups,
     [](const LaunchBounds &B) -> std::string {
       return B.Groups == LaunchBounds().Groups ? "" : "the grid is " + describeBox(B.Groups);
     },
     "groups ", ""},
    {"uniform", attr::Uniform,
     [](const LaunchBounds &B) -> std::string { return B.Uniform ? "no block is partial" : ""; },
     "uniform", ""},
    {"waves", attr::Waves,
     [](const LaunchBounds &B) -> std::string {
       const Interval Waves = B.Waves.Waves;
       return B.Waves.Present ? describeValues(Waves.Min, Waves.Max) + " waves per EU are asked for"
                              : "";
     },
     "waves", ""},
    {"clusters", attr::Clusters,
     [](const LaunchBounds &B) -> std::string {
       return B.Clusters.State == ClusterDims::Unknown ? "" : "clusters: " + B.Clusters.describe();
     },
     "clusters", ""},
});

/// The part of \p T in which \p A and \p B differ, with maxima first; or its first part.
const BoundsPart &partThatDiffers(const Topic &T, const LaunchBounds &A, const LaunchBounds &B) {
  const BoundsPart *Found = nullptr;
  for (const BoundsPart &Part : reverse(boundsParts())) {
    StringRef Name = Part.Name;
    if (!Name.consume_front("min "))
      Name.consume_front("max ");
    if (!Name.starts_with(T.Parts))
      continue;
    Found = &Part;
    if (Part.Show(A) != Part.Show(B))
      break;
  }
  return *Found;
}

std::string originOf(const Reason &Why, const Topic &T) {
  if (Why.Why == Cause::Declared && isVariantName(Why.Origin->getName()))
    return "the host's guard tests it";
  const std::string Name = "'" + frameOf(*Why.Origin).Function + "' ";
  const bool IsStated =
      Why.Origin->hasFnAttribute(T.StatedBy) || Why.Origin->getMetadata(T.StatedBy);
  if (Why.Why != Cause::Declared)
    return Name + describe(Why.Why).str();
  return Name +
         (IsStated ? "declares it with " + T.StatedBy.str() : "declares bounds that imply it");
}

std::vector<Frame> chainTo(const Function &F, const Reason &Why) {
  std::vector<Frame> Chain;
  if (Why.At)
    Chain = chainOf({}, *Why.At->getFunction(), Why.At);
  append_range(Chain, chainOf(Why.Calls, F));
  return Chain;
}

StringRef remedyForLoss(Cause Why) {
  if (Why == Cause::VisibleOutside)
    return "make it static, or put `gridfold cc` in front of the device link too";
  if (Why == Cause::AddressEscapes)
    return "keep its address in a constant table, or call it directly";
  return "give all its callers the same bounds, or inline it";
}

SmallSetVector<NodeId, 16> calleesOf(NodeId Root, const CallGraph &Calls) {
  SmallSetVector<NodeId, 16> Found;
  Found.insert(Root);
  for (size_t Next = 0; Next < Found.size(); ++Next)
    for (EdgeId E : Calls.graph().leaving(Found[Next], Direction::Forward))
      if (const NodeId To = Calls.graph().edge(E).To;
          Calls.function(To) && !Calls.function(To)->isDeclaration())
        Found.insert(To);
  Found.remove(Root);
  return Found;
}

void addLosses(const Function &F, const CallGraph &Calls, const BoundsAnalysis &Bounds,
               std::vector<Note> &Notes) {
  const LaunchBounds &Own = Bounds.rawBounds(F);
  size_t Losses = 0;
  for (NodeId N : calleesOf(Calls.node(F), Calls)) {
    const Function &Callee = *Calls.function(N);
    const LaunchBounds &Theirs = Bounds.rawBounds(Callee);
    for (const Topic &T : Topics) {
      const BoundsPart &Part = partThatDiffers(T, Own, Theirs);
      if (T.Show(Own).empty() || Part.Show(Own) == Part.Show(Theirs) ||
          Part.Show(Own.join(Theirs)) != Part.Show(Theirs) || ++Losses > MaxCalleeNotes)
        continue;
      const std::optional<Reason> Why = Bounds.why(Callee, Part);
      if (!Why)
        continue;
      const std::string Left = T.Show(Theirs);
      const Frame Where = frameOf(Callee);
      const bool Matters = !T.Remedy.empty() && !Where.IsLibrary;
      Notes.push_back({"unknown", T.Name.str(), Matters ? Severity::Note : Severity::Detail,
                       formatv("'{0}' {1}, because {2}", Where.Function,
                               Left.empty() ? "cannot assume that " + T.Show(Own)
                                            : "can only assume that " + Left,
                               originOf(*Why, T)),
                       remedyForLoss(Why->Why).str(), chainTo(Callee, *Why), Matters ? 15U : 0U});
    }
  }
  if (Losses > MaxCalleeNotes)
    Notes.push_back({"unknown", "more", Severity::Detail,
                     formatv("its callees lose {0} more facts", Losses - MaxCalleeNotes),
                     "name a callee with --kernel to see its own"});
}

} // namespace

std::vector<Note> explainBounds(const Function &F, const CallGraph &Calls,
                                const BoundsAnalysis &Bounds) {
  const LaunchBounds &Own = Bounds.rawBounds(F);
  if (!Own.Reached)
    return {{"fact", "unreached", Severity::Note, "no kernel calls it"}};
  std::vector<Note> Notes;
  for (const Topic &T : Topics) {
    const std::optional<Reason> Why = Bounds.why(F, partThatDiffers(T, Own, LaunchBounds()));
    const std::string Known = T.Show(Own);
    if (!Why ||
        (Known.empty() && T.StatedBy == attr::Clusters && !Calls.module().processor(F).HasClusters))
      continue;
    Note N{Known.empty() ? "unknown" : "fact", T.Name.str()};
    N.Text = (Known.empty() ? "nothing is known" : Known) + ": " + originOf(*Why, T);
    N.Chain = chainTo(F, *Why);
    if (Known.empty())
      N.Remedy = Why->Origin == &F && isEntry(F) ? StringRef(T.Remedy) : remedyForLoss(Why->Why);
    Notes.push_back(std::move(N));
  }
  addLosses(F, Calls, Bounds, Notes);
  return Notes;
}

} // namespace gridfold
