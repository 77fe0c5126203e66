/// \file
/// What each function needs, counting all that it may call.
#pragma once

#include "gridfold/Analysis/CallGraph.h"
#include "gridfold/Analysis/Reason.h"

namespace gridfold {

/// One reason for which a function needs something, leaving its callees aside.
struct NeedSource {
  Needs What;
  Cause Why;
  const llvm::Instruction *At;
};

class NeedsAnalysis {
public:
  explicit NeedsAnalysis(const CallGraph &Calls);

  const CallGraph &calls() const { return Calls; }
  Needs needs(NodeId N) const { return Promises[N].limit(Solved[N]); }
  Needs needs(const llvm::Function &F) const { return needs(Calls.node(F)); }
  /// What the function's attributes promised when it was analysed.
  const NeedPromises &promises(NodeId N) const { return Promises[N]; }

  /// Nothing if \p F does not need it.
  std::optional<Reason> whyNeeded(const llvm::Function &F, Input I) const;
  std::optional<Reason> whyAgprs(const llvm::Function &F) const;

private:
  Needs across(EdgeId E, const Needs &OfCallee) const;
  std::optional<Reason> why(NodeId Start, llvm::function_ref<bool(const Needs &)> Includes) const;

  const CallGraph &Calls;
  /// By node. A source is kept only if it adds to those before it.
  std::vector<llvm::SmallVector<NeedSource, 1>> Sources;
  std::vector<NeedPromises> Promises;
  std::vector<Needs> Solved;
};

} // namespace gridfold
