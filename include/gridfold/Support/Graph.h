/// \file
/// A directed graph over numbered nodes. Nothing here recurses, so depth costs no stack.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace gridfold {

using NodeId = uint32_t;
using EdgeId = uint32_t;

struct Edge {
  NodeId From;
  NodeId To;
};

enum class Direction : uint8_t { Forward, Backward };

class Graph {
public:
  Graph() = default;
  /// An edge's id is its index in \p Edges.
  Graph(NodeId NumNodes, std::vector<Edge> Edges);

  NodeId size() const { return NumNodes; }
  const Edge &edge(EdgeId E) const { return Edges[E]; }
  /// The edges by which one leaves \p N when going in direction \p D, in the order given.
  llvm::ArrayRef<EdgeId> leaving(NodeId N, Direction D) const;
  /// Where \p E leads when going in direction \p D.
  NodeId head(EdgeId E, Direction D) const {
    return D == Direction::Forward ? Edges[E].To : Edges[E].From;
  }

  /// All nodes, each before those that it leads to, except around a cycle.
  std::vector<NodeId> reversePostOrder(Direction D) const;

  /// A shortest path from \p Start to a node that satisfies \p IsGoal, over edges that satisfy
  /// \p MayFollow. This is how a solved fact finds its reason.
  std::optional<std::vector<EdgeId>> shortestPath(NodeId Start, Direction D,
                                                  llvm::function_ref<bool(EdgeId)> MayFollow,
                                                  llvm::function_ref<bool(NodeId)> IsGoal) const;

private:
  /// The edges that leave node N are Ids[Starts[N]] up to Ids[Starts[N + 1]].
  struct Adjacency {
    std::vector<uint32_t> Starts;
    std::vector<EdgeId> Ids;
  };
  Adjacency index(Direction D) const;

  NodeId NumNodes = 0;
  std::vector<Edge> Edges;
  Adjacency Out;
  Adjacency In;
};

} // namespace gridfold
