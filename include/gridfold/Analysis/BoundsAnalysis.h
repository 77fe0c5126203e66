/// \file
/// How each function may be launched, counting all that may call it.
#pragma once

#include "gridfold/Analysis/CallGraph.h"
#include "gridfold/Analysis/Reason.h"
#include "gridfold/Launch/LaunchBounds.h"

namespace gridfold {

/// One independent part of LaunchBounds, such as one end of an interval.
struct BoundsPart {
  std::string Name;
  /// Two values of LaunchBounds agree on this part if this gives the same text for both.
  std::function<std::string(const LaunchBounds &)> Show;
};
llvm::ArrayRef<BoundsPart> boundsParts();

class BoundsAnalysis {
public:
  explicit BoundsAnalysis(const CallGraph &Calls);

  /// Nothing if no launch reaches the function, or if the facts about it contradict each other.
  /// Nothing may be folded then.
  std::optional<LaunchBounds> bounds(NodeId N) const { return Solved[N].tightened(); }
  std::optional<LaunchBounds> bounds(const llvm::Function &F) const {
    return bounds(Calls.node(F));
  }
  /// As solved, before sizes and shapes have narrowed each other. This is what `why` explains.
  const LaunchBounds &rawBounds(const llvm::Function &F) const { return Solved[Calls.node(F)]; }

  /// Where the value of \p Part comes from. Nothing if no launch reaches \p F.
  std::optional<Reason> why(const llvm::Function &F, const BoundsPart &Part) const;

private:
  const LaunchBounds &declared(NodeId N) const { return Declarations[DeclarationOf[N]]; }

  const CallGraph &Calls;
  /// Functions with the same attributes and no metadata share an entry.
  std::vector<LaunchBounds> Declarations{LaunchBounds{}};
  std::vector<uint32_t> DeclarationOf;
  std::vector<LaunchBounds> Solved;
};

} // namespace gridfold
