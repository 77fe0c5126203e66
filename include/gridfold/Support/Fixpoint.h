/// \file
/// The one solver behind every fact that flows along call edges.
#pragma once

#include "gridfold/Support/Graph.h"
#include "gridfold/Support/Lattice.h"

#include "llvm/ADT/BitVector.h"

#include <queue>

namespace gridfold {

/// Returns the least values, at or above \p Values, for which the value at the head of each edge
/// covers `Transfer(edge, value at its tail)`.
///
/// \p Transfer must be monotone and may build its results only from a finite set of constants.
/// The solver then ends with no cap on its rounds, and the result does not depend on how nodes or
/// edges are numbered. It works in sweeps in reverse post-order, so that a graph without cycles
/// takes one visit to each edge, and a later sweep visits only what changed.
template <Lattice L, std::invocable<EdgeId, const L &> TransferFn>
std::vector<L> solve(const Graph &G, Direction D, std::vector<L> Values, TransferFn Transfer) {
  const std::vector<NodeId> Order = G.reversePostOrder(D);
  std::vector<uint32_t> Rank(G.size());
  for (uint32_t R = 0; R < Order.size(); ++R)
    Rank[Order[R]] = R;

  using Visit = std::pair<uint32_t, uint32_t>; // A sweep and a rank.
  std::priority_queue<Visit, std::vector<Visit>, std::greater<>> Pending;
  llvm::BitVector IsPending(G.size(), true);
  auto Propagate = [&](uint32_t Sweep, uint32_t R) {
    const NodeId Tail = Order[R];
    IsPending.reset(Tail);
    for (EdgeId E : G.leaving(Tail, D)) {
      const NodeId Head = G.head(E, D);
      L Joined = Values[Head].join(Transfer(E, Values[Tail]));
      if (Joined == Values[Head])
        continue;
      Values[Head] = std::move(Joined);
      if (!IsPending.test(Head)) {
        IsPending.set(Head);
        Pending.emplace(Rank[Head] > R ? Sweep : Sweep + 1, Rank[Head]);
      }
    }
  };
  for (uint32_t R = 0; R < Order.size(); ++R)
    Propagate(0, R);
  while (!Pending.empty()) {
    const auto [Sweep, R] = Pending.top();
    Pending.pop();
    Propagate(Sweep, R);
  }
  return Values;
}

} // namespace gridfold
