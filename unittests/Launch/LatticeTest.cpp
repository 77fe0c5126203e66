#include "gridfold/Support/Lattice.h"
#include "Random.h"
#include "gridfold/AMDGPU/Inputs.h"
#include "gridfold/Analysis/PointsTo.h"
#include "gridfold/Launch/LaunchBounds.h"

#include <gtest/gtest.h>

using namespace gridfold;

namespace {

template <typename L> L sample(Random &R);

template <> Interval sample(Random &R) { return {1 + R.below(4), 1 + R.below(6)}; }

template <> InputSet sample(Random &R) {
  InputSet Set;
  for (Input I : allInputs())
    if (R.oneIn(3))
      Set.add({I});
  return Set;
}

template <> Needs sample(Random &R) {
  return {sample<InputSet>(R), sample<InputSet>(R), static_cast<uint16_t>(R.below(4)), R.oneIn(2)};
}

template <> ClusterDims sample(Random &R) {
  const auto Kind = static_cast<ClusterDims::Kind>(R.below(5));
  return {Kind,
          Kind == ClusterDims::Fixed ? Dim3<uint32_t>{1 + R.below(2), 1, 1} : Dim3<uint32_t>{}};
}

template <> WavesRequest sample(Random &R) { return {!R.oneIn(3), sample<Interval>(R)}; }

template <> LaunchBounds sample(Random &R) {
  if (R.oneIn(8))
    return LaunchBounds::bottom();
  auto Box = [&] {
    return Dim3<Interval>{sample<Interval>(R), sample<Interval>(R), sample<Interval>(R)};
  };
  return {true,
          R.oneIn(2),
          R.oneIn(2),
          {1 + R.below(12), 1 + R.below(40)},
          Box(),
          Box(),
          sample<WavesRequest>(R),
          sample<ClusterDims>(R)};
}

template <> PointsTo sample(Random &R) {
  llvm::SmallVector<Pointee, 1> Places;
  for (unsigned Left = R.pick({0U, 1U, 3U, 400U}); Left != 0; --Left)
    Places.push_back(Pointee{R.below(2)}.moved(R.below(400), R.oneIn(200) ? R.below(3) : 0));
  return PointsTo(Places).join(R.pick({PointsTo(), PointsTo::foreign(), PointsTo::null()}));
}

template <Lattice L> bool isBelow(const L &A, const L &B) { return A.join(B) == B; }

template <typename L> struct LatticeLaws : testing::Test {};
using Lattices =
    testing::Types<Interval, InputSet, Needs, ClusterDims, WavesRequest, LaunchBounds, PointsTo>;
TYPED_TEST_SUITE(LatticeLaws, Lattices);

TYPED_TEST(LatticeLaws, JoinIsASemilattice) {
  Random R(1);
  for (int Round = 0; Round < 1000; ++Round) {
    const auto A = sample<TypeParam>(R);
    const auto B = sample<TypeParam>(R);
    const auto C = sample<TypeParam>(R);
    ASSERT_TRUE(A.join(A) == A);
    ASSERT_TRUE(A.join(B) == B.join(A));
    ASSERT_TRUE(A.join(B).join(C) == A.join(B.join(C)));
    ASSERT_TRUE(TypeParam::bottom().join(A) == A);
  }
}

TEST(Transfer, MeetingADeclarationIsMonotone) {
  Random R(2);
  for (int Round = 0; Round < 20000; ++Round) {
    const auto Low = sample<LaunchBounds>(R);
    const auto High = Low.join(sample<LaunchBounds>(R));
    const auto Declared = sample<LaunchBounds>(R);
    ASSERT_TRUE(isBelow(Low.meet(Declared), High.meet(Declared))) << Round;
  }
}

TEST(Transfer, BelievingAPromiseIsMonotoneAndKeepsCertainNeeds) {
  Random R(3);
  for (int Round = 0; Round < 2000; ++Round) {
    const auto Low = sample<Needs>(R);
    const auto High = Low.join(sample<Needs>(R));
    const NeedPromises Promises{sample<InputSet>(R),
                                R.oneIn(2) ? std::optional<uint16_t>(R.below(4)) : std::nullopt};
    ASSERT_TRUE(isBelow(Promises.limit(Low), Promises.limit(High)));
    ASSERT_TRUE(Promises.limit(Low).Certain == Low.Certain);
  }
}

bool allows(const LaunchBounds &B, Dim3<uint32_t> Shape) {
  return B.Flat.contains(volume(Shape)) && B.Shape[0].contains(Shape[0]) &&
         B.Shape[1].contains(Shape[1]) && B.Shape[2].contains(Shape[2]);
}

TEST(LaunchBounds, TighteningKeepsExactlyTheSameShapes) {
  Random R(4);
  for (int Round = 0; Round < 3000; ++Round) {
    LaunchBounds B = sample<LaunchBounds>(R);
    B.Groups = LaunchBounds().Groups;
    B.Clusters = {};
    const std::optional<LaunchBounds> Tight = B.tightened();
    for (uint32_t N = 0; N < 6 * 6 * 6; ++N) {
      const Dim3<uint32_t> Shape{1 + N % 6, 1 + N / 6 % 6, 1 + N / 36};
      ASSERT_EQ(allows(B, Shape), Tight && allows(*Tight, Shape)) << Round;
    }
  }
}

} // namespace
