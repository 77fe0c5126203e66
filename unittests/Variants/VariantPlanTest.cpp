#include "gridfold/Variants/VariantPlan.h"

#include <gtest/gtest.h>

using namespace llvm;
using namespace gridfold;

namespace {

LaunchSite site(uint32_t Block, uint32_t Grid, uint64_t Argument, uint64_t Count) {
  Launch L;
  L.Block = {Interval::exactly(Block), Interval::exactly(1), Interval::exactly(1)};
  L.Grid = {Interval::exactly(Grid), Interval::exactly(1), Interval::exactly(1)};
  L.Arguments = {{0, 4, Argument, Argument}};
  return {"k", "", 0, {L}, true, Count};
}

std::vector<std::string> plan(ArrayRef<LaunchSite> Sites) {
  std::vector<std::string> Guards;
  for (const Launch &Guard : planVariants(Sites))
    Guards.push_back(guardsToTry(Guard, {{{0, 4}}, {}, 1}, {}, false).front().Guard.describe());
  return Guards;
}

using Guards = std::vector<std::string>;

TEST(VariantPlan, KeepsTheCommonCaseAndDropsTheRareShape) {
  EXPECT_EQ(plan({site(64, 1, 5, 1), site(256, 8, 7, 999)}),
            Guards{"block 256 x 1 x 1, grid 8 x 1 x 1, argument 0 = 7"});
}

TEST(VariantPlan, LeavesGeneralWhatVaries) {
  EXPECT_EQ(plan({site(256, 8, 7, 80), site(256, 9, 8, 10), site(256, 10, 9, 10)}),
            (Guards{"block 256 x 1 x 1, grid 8 x 1 x 1, argument 0 = 7",
                    "block 256 x 1 x 1, grid 1..1048576 x 1 x 1, argument 0 = 0..268435456"}));
}

TEST(VariantPlan, AssumesNoRangeThatARunHasBroken) {
  EXPECT_EQ(plan({site(256, 8, 7, 50), site(256, 8, MaxU32, 50)}),
            Guards{"block 256 x 1 x 1, grid 8 x 1 x 1"});
}

TEST(VariantPlan, KeepsTheHostCodesGuardBehindARecording) {
  EXPECT_EQ(plan({site(64, 2, 3, 0), site(256, 8, 7, 9)}).size(), 2U);
}

TEST(Launch, MeetHoldsWhatBothDo) {
  const Launch Exact = site(256, 8, 7, 0).Launches.front();
  const Launch Wide = Exact.join(site(64, 9, 9, 0).Launches.front());
  EXPECT_EQ(Wide.meet(Exact), Exact);
  EXPECT_EQ(Launch().meet(Wide), Wide);
  EXPECT_EQ(Exact.meet(site(256, 8, 8, 0).Launches.front()), std::nullopt);
  EXPECT_EQ(Exact.meet(site(64, 8, 7, 0).Launches.front()), std::nullopt);
}

} // namespace
