#include "gridfold/Support/Fixpoint.h"

#include "Random.h"
#include "gridfold/Launch/Interval.h"

#include <gtest/gtest.h>
#include <numeric>

using namespace gridfold;

namespace {

struct Problem {
  std::vector<Interval> Seeds;
  std::vector<Edge> Edges;
  /// Each edge clamps what crosses it.
  std::vector<Interval> Clamps;

  std::vector<Interval> solved(Direction D) const {
    return solve(Graph(Seeds.size(), Edges), D, Seeds,
                 [&](EdgeId E, Interval Value) { return Value.meet(Clamps[E]); });
  }
};

Problem randomProblem(Random &R) {
  Problem P;
  for (unsigned Left = 1 + R.below(25); Left != 0; --Left)
    P.Seeds.push_back(R.oneIn(4) ? Interval{R.below(50), 50 + R.below(50)} : Interval::bottom());
  for (unsigned Left = R.below(60); Left != 0; --Left) {
    P.Edges.push_back({R.below(P.Seeds.size()), R.below(P.Seeds.size())});
    P.Clamps.push_back({R.below(30), 70 + R.below(30)});
  }
  return P;
}

TEST(Solver, AgreesWithRepeatingEveryEdge) {
  Random R(1);
  for (int Round = 0; Round < 500; ++Round) {
    const Problem P = randomProblem(R);
    for (Direction D : {Direction::Forward, Direction::Backward}) {
      std::vector<Interval> Naive = P.Seeds;
      for (std::vector<Interval> Before; Before != Naive;) {
        Before = Naive;
        for (auto [E, Clamp] : llvm::zip(P.Edges, P.Clamps)) {
          const Edge Flow = D == Direction::Forward ? E : Edge{E.To, E.From};
          Naive[Flow.To] = Naive[Flow.To].join(Naive[Flow.From].meet(Clamp));
        }
      }
      ASSERT_TRUE(P.solved(D) == Naive) << Round;
    }
  }
}

TEST(Solver, DoesNotDependOnNumbering) {
  Random R(2);
  for (int Round = 0; Round < 500; ++Round) {
    const Problem P = randomProblem(R);
    std::vector<NodeId> NewId(P.Seeds.size());
    std::iota(NewId.begin(), NewId.end(), 0);
    R.shuffle(NewId);
    Problem Renamed = P;
    for (NodeId N = 0; N < NewId.size(); ++N)
      Renamed.Seeds[NewId[N]] = P.Seeds[N];
    for (Edge &E : Renamed.Edges)
      E = {NewId[E.From], NewId[E.To]};
    const auto A = P.solved(Direction::Forward);
    const auto B = Renamed.solved(Direction::Forward);
    for (NodeId N = 0; N < NewId.size(); ++N)
      ASSERT_TRUE(A[N] == B[NewId[N]]) << Round;
  }
}

TEST(Solver, GoesRoundAMillionNodeRingInLinearWork) {
  constexpr NodeId Size = 1'000'000;
  std::vector<Edge> Ring(Size);
  for (NodeId N = 0; N < Size; ++N)
    Ring[N] = {N, (N + 1) % Size};
  std::vector<Interval> Seeds(Size, Interval::bottom());
  Seeds[Size / 2] = {3, 5};
  size_t Visits = 0;
  const auto Solved = solve(Graph(Size, Ring), Direction::Backward, Seeds, [&](EdgeId, Interval V) {
    ++Visits;
    return V;
  });
  EXPECT_EQ(llvm::count(Solved, Interval{3, 5}), Size);
  EXPECT_LE(Visits, 2 * Size);
}

TEST(Graph, FindsTheShortestAllowedPath) {
  const Graph G(4, {{0, 1}, {1, 2}, {2, 3}, {0, 3}});
  auto IsLast = [](NodeId N) { return N == 3; };
  EXPECT_EQ(G.shortestPath(
                0, Direction::Forward, [](EdgeId) { return true; }, IsLast),
            std::vector<EdgeId>{3});
  EXPECT_EQ(G.shortestPath(
                0, Direction::Forward, [](EdgeId E) { return E != 3; }, IsLast),
            (std::vector<EdgeId>{0, 1, 2}));
  EXPECT_EQ(
      G.shortestPath(0, Direction::Backward, [](EdgeId) { return true; }, IsLast), std::nullopt);
}

} // namespace
