#include "gridfold/AMDGPU/KernelFigures.h"
#include "gridfold/Variants/Choice.h"

#include <gtest/gtest.h>

using namespace gridfold;

namespace {

KernelFigures figures(uint64_t Instructions, uint64_t Weighted, uint64_t Spills = 0,
                      uint64_t Occupancy = 8) {
  KernelFigures K;
  K.Instructions = Instructions;
  K.WeightedInstructions = Weighted;
  K.VgprSpills = Spills;
  K.Occupancy = Occupancy;
  return K;
}

TEST(WhyWorse, NamesTheFigureAtFault) {
  EXPECT_EQ(whyWorse(figures(10, 100), figures(10, 100)).text(), "");
  EXPECT_EQ(whyWorse(figures(10, 100), figures(5, 50, 1)).text(), "VGPR spills 0 -> 1");
  EXPECT_EQ(whyWorse(figures(10, 100), figures(5, 90, 0, 7)).text(), "occupancy 8 -> 7");
  EXPECT_EQ(whyWorse(figures(10, 100), figures(9, 101)).text(),
            "loop-weighted instructions 100 -> 101");
}

TEST(WhyWorse, LostOccupancyNeedsAGainInProportion) {
  EXPECT_EQ(whyWorse(figures(10, 100, 9, 4), figures(10, 50, 0, 2)).text(), "");
  EXPECT_EQ(whyWorse(figures(10, 100, 9, 4), figures(10, 51, 0, 2)).text(), "occupancy 4 -> 2");
  EXPECT_EQ(whyWorse(figures(10, 100, 9, 4), figures(10, 1, 0, 0)).text(), "occupancy 4 -> 0");
}

TEST(WhyWorse, WithoutCostsOccupancyMayPayForFewerSpills) {
  EXPECT_EQ(whyWorse(figures(10, 0, 9, 4), figures(10, 0, 0, 2)).text(), "");
  EXPECT_EQ(whyWorse(figures(10, 0, 0, 4), figures(10, 0, 0, 2)).text(), "occupancy 4 -> 2");
  EXPECT_EQ(whyWorse(figures(10, 0, 9, 4), figures(10, 0, 0, 0)).text(), "occupancy 4 -> 0");
}

TEST(WhyWorse, ScratchAccessesOutweighInstructions) {
  KernelFigures Before = figures(100, 100, 9);
  Before.Cost = 100 + 10 * (ScratchCost - 1);
  EXPECT_EQ(whyWorse(Before, figures(110, 110)).text(), "");
  EXPECT_EQ(whyWorse(figures(110, 110, 9), Before).text(), "cost with scratch accesses 110 -> 170");
}

TEST(WhyWorse, AShortRunMustNotPayForALongOne) {
  KernelFigures Before = figures(10, 100);
  KernelFigures After = figures(10, 50);
  Before.ShortCost = After.ShortCost = 20;
  EXPECT_EQ(whyWorse(Before, After).text(), "");
  After.ShortCost = 21;
  EXPECT_EQ(whyWorse(Before, After).text(), "cost of a short run 20 -> 21");
}

TEST(WhyWorse, ALoopsPassMustNotPayForTheCodeAroundIt) {
  KernelFigures Before = figures(10, 100);
  KernelFigures After = figures(10, 50);
  Before.LargeCosts = {1000, 9000};
  After.LargeCosts = {900, 9000};
  EXPECT_EQ(whyWorse(Before, After).text(), "");
  After.LargeCosts.back() = 10000;
  EXPECT_EQ(whyWorse(Before, After).text(), "cost of a large run 9000 -> 10000");
}

TEST(WhyWorse, UnrollingIsNoLoss) {
  EXPECT_EQ(whyWorse(figures(10, 100), figures(70, 70)).text(), "");
  EXPECT_EQ(whyWorse(figures(10, 100), figures(70, 99)).text(), "instructions 10 -> 70");
}

TEST(KernelFigures, SurviveJSON) {
  KernelFigures K = figures(10, 100, 3);
  K.Name = "k";
  K.RequiredShape = {8, 4, 2};
  K.Services = {"hostcall_buffer"};
  KernelFigures Back;
  llvm::json::Path::Root Root;
  ASSERT_TRUE(fromJSON(toJSON(K), Back, Root));
  EXPECT_TRUE(K == Back);
}

} // namespace
