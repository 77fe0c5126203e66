#include "gridfold/Support/Graph.h"

#include "gridfold/Compat/LLVM.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseMap.h"

#include <algorithm>
#include <numeric>

using namespace llvm;

namespace gridfold {

static Direction opposite(Direction D) {
  return D == Direction::Forward ? Direction::Backward : Direction::Forward;
}

Graph::Graph(NodeId NumNodes, std::vector<Edge> Edges)
    : NumNodes(NumNodes), Edges(std::move(Edges)), Out(index(Direction::Forward)),
      In(index(Direction::Backward)) {}

Graph::Adjacency Graph::index(Direction D) const {
  Adjacency A{std::vector<uint32_t>(NumNodes + 1), std::vector<EdgeId>(Edges.size())};
  for (EdgeId E = 0; E < Edges.size(); ++E)
    ++A.Starts[head(E, opposite(D))];
  std::partial_sum(A.Starts.begin(), A.Starts.end(), A.Starts.begin());
  for (EdgeId E = Edges.size(); E-- > 0;)
    A.Ids[--A.Starts[head(E, opposite(D))]] = E;
  return A;
}

ArrayRef<EdgeId> Graph::leaving(NodeId N, Direction D) const {
  const Adjacency &A = D == Direction::Forward ? Out : In;
  return ArrayRef(A.Ids).slice(A.Starts[N], A.Starts[N + 1] - A.Starts[N]);
}

std::vector<NodeId> Graph::reversePostOrder(Direction D) const {
  std::vector<NodeId> Order;
  Order.reserve(NumNodes);
  BitVector Seen(NumNodes);
  std::vector<std::pair<NodeId, ArrayRef<EdgeId>>> Stack;
  auto Enter = [&](NodeId N) {
    if (!Seen.test(N)) {
      Seen.set(N);
      Stack.emplace_back(N, leaving(N, D));
    }
  };
  for (NodeId Root = 0; Root < NumNodes; ++Root) {
    Enter(Root);
    while (!Stack.empty()) {
      auto &[N, Remaining] = Stack.back();
      if (!Remaining.empty()) {
        Enter(head(compat::takeFront(Remaining), D));
        continue;
      }
      Order.push_back(N);
      Stack.pop_back();
    }
  }
  std::ranges::reverse(Order);
  return Order;
}

std::optional<std::vector<EdgeId>> Graph::shortestPath(NodeId Start, Direction D,
                                                       function_ref<bool(EdgeId)> MayFollow,
                                                       function_ref<bool(NodeId)> IsGoal) const {
  DenseMap<NodeId, EdgeId> ArrivedBy{{Start, 0}};
  std::vector<NodeId> Queue{Start};
  for (size_t Next = 0; Next < Queue.size(); ++Next) {
    NodeId N = Queue[Next];
    if (IsGoal(N)) {
      std::vector<EdgeId> Path;
      for (; N != Start; N = head(Path.back(), opposite(D)))
        Path.push_back(ArrivedBy.lookup(N));
      std::ranges::reverse(Path);
      return Path;
    }
    for (EdgeId E : leaving(N, D))
      if (MayFollow(E) && ArrivedBy.try_emplace(head(E, D), E).second)
        Queue.push_back(head(E, D));
  }
  return std::nullopt;
}

} // namespace gridfold
