/// \file
/// Who may call whom.
#pragma once

#include "gridfold/Analysis/PointerFlow.h"
#include "gridfold/Support/Graph.h"

namespace gridfold {

/// Edges go from caller to callee. Every function but the intrinsics is a node, in module order,
/// after two nodes that stand for code that we cannot see.
class CallGraph {
public:
  /// Calls each function, entries aside, that is visible outside or whose address escapes.
  static constexpr NodeId UnknownCaller = 0;
  /// Is called by each call whose targets cannot all be listed.
  static constexpr NodeId UnknownCallee = 1;

  explicit CallGraph(const DeviceModule &M);

  const DeviceModule &module() const { return M; }
  const PointerFlow &flow() const { return Flow; }
  const Graph &graph() const { return Edges; }

  /// The nodes that are functions.
  auto functionNodes() const { return llvm::seq<NodeId>(UnknownCallee + 1, Functions.size()); }
  NodeId node(const llvm::Function &F) const { return Nodes.at(&F); }
  /// Null for the two unknown nodes.
  const llvm::Function *function(NodeId N) const { return Functions[N]; }
  /// Null for an edge from UnknownCaller.
  const llvm::CallBase *site(EdgeId E) const { return Sites[E]; }

  /// For each node, whether it is one of \p Roots or can be reached from one in direction \p D.
  std::vector<bool> reachable(llvm::ArrayRef<NodeId> Roots, Direction D) const;

private:
  const DeviceModule &M;
  PointerFlow Flow;
  std::vector<const llvm::Function *> Functions{nullptr, nullptr};
  llvm::DenseMap<const llvm::Function *, NodeId> Nodes;
  std::vector<const llvm::CallBase *> Sites;
  Graph Edges;
};

} // namespace gridfold
