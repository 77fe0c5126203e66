#include "gridfold/Variants/Choice.h"

#include <gtest/gtest.h>

using namespace gridfold;

namespace {

TrialResult result(uint64_t Instructions, uint64_t Vgprs = 64, uint64_t Spills = 0) {
  TrialResult R{};
  KernelFigures &K = R.Figures;
  K.Processor = "gfx90a";
  K.WaveSize = 64;
  K.MaxBlockSize = K.BlockSize = 256;
  K.Instructions = K.WeightedInstructions = Instructions;
  K.Vgprs = Vgprs;
  K.VgprSpills = Spills;
  K.Occupancy = 512 / Vgprs;
  return R;
}

constexpr Ground Kept = Ground::None;

struct Outcome {
  Ground Why;
  size_t GuardsLeft;
};

/// Two more guards follow the one that was tried.
Outcome tryOne(const TrialResult &Stock, const TrialResult &Measured, const Launch &Guard = {},
               CalleeBudget Budget = std::nullopt, bool HasOneForSpills = false) {
  KernelDecision Kernel;
  Kernel.MayWait = Stock.MayWait;
  Candidate C{&Kernel, &Kernel.Variants.emplace_back(), Stock, Stock.Figures};
  C.Guards = {{Guard}, {.Guard = Guard, .IsForSpills = HasOneForSpills}, {Guard}};
  const bool Pays = choose(C, Measured, {.MinGain = 3, .Budget = Budget});
  EXPECT_EQ(Pays, C.Variant->Status == VariantDecision::Pays);
  return {C.Variant->Why.Why, C.Guards.size()};
}

Ground choose(const TrialResult &Stock, const TrialResult &Variant, bool DynamicLds = false,
              CalleeBudget Budget = std::nullopt) {
  Launch Guard;
  Guard.MayUseDynamicLds = DynamicLds;
  return tryOne(Stock, Variant, Guard, Budget).Why;
}

Ground whyLeftAlone(const TrialResult &Stock, const TrialResult &Folded) {
  KernelDecision Kernel;
  Kernel.Before = Stock.Figures;
  Kernel.MayWait = Stock.MayWait;
  chooseReplacement(Kernel, Folded, {});
  EXPECT_EQ(Kernel.IsReplaced, Kernel.WhyLeftAlone.empty());
  return Kernel.WhyLeftAlone.Why;
}

TEST(Choice, RetriesOnlyWhereAFactMayHaveHurt) {
  EXPECT_EQ(tryOne(result(100), result(90)).GuardsLeft, 0U);
  EXPECT_EQ(tryOne(result(100), result(99)).GuardsLeft, 0U);
  EXPECT_EQ(tryOne(result(100), result(110)).GuardsLeft, 0U);
  EXPECT_EQ(tryOne(result(100), result(111)).GuardsLeft, 2U);
  EXPECT_EQ(tryOne(result(100), result(90, 64, 1)).GuardsLeft, 2U);
}

TEST(Choice, ASmallerBlockIsTriedOnlyAgainstSpills) {
  const TrialResult Stock = result(100, 128, 40);
  EXPECT_EQ(tryOne(Stock, result(90, 128, 5), {}, std::nullopt, true).GuardsLeft, 2U);
  EXPECT_EQ(tryOne(Stock, result(90, 128), {}, std::nullopt, true).GuardsLeft, 0U);
  EXPECT_EQ(tryOne(Stock, result(200, 128), {}, std::nullopt, true).GuardsLeft, 1U);
}

TEST(Choice, BlamesTheBlockOnlyForRegistersThatTheOriginalLacked) {
  auto IsRetried = [](TrialResult Stock, const TrialResult &Variant) {
    Stock.Figures.MaxBlockSize = 1024;
    return tryOne(Stock, Variant).GuardsLeft != 0;
  };
  EXPECT_FALSE(IsRetried(result(100, 128, 40), result(90, 170)));
  EXPECT_TRUE(IsRetried(result(100, 128), result(90, 170)));
  EXPECT_TRUE(IsRetried(result(100, 64, 40), result(90, 128)));
}

TEST(Choice, KeepsOnlyAGain) {
  EXPECT_EQ(choose(result(100), result(90)), Kept);
  EXPECT_EQ(choose(result(100), result(100)), Ground::NoGain);
  EXPECT_EQ(choose(result(100), result(90, 64, 1)), Ground::VgprSpills);
  TrialResult Abandoned = result(1);
  Abandoned.WasAbandoned = true;
  EXPECT_EQ(choose(result(100), Abandoned), Ground::TooLarge);
}

TEST(Choice, AGainMustBeMaterial) {
  const KernelFigures Stock = result(100, 128, 1).Figures;
  EXPECT_EQ(whyNoGain(Stock, result(97, 128, 1).Figures, 3).Why, Kept);
  EXPECT_EQ(whyNoGain(Stock, result(98, 128, 1).Figures, 3).Why, Ground::SmallGain);
  EXPECT_EQ(whyNoGain(Stock, result(99, 128, 0).Figures, 3).Why, Kept);
  EXPECT_EQ(whyNoGain(Stock, result(99, 64, 1).Figures, 3).Why, Kept);
}

TEST(Choice, MoreCodeNeedsMoreGain) {
  CodeBudget Code(result(200).Figures, 3);
  EXPECT_EQ(Code.gainNeededBy(result(300).Figures), 3);
  EXPECT_EQ(Code.gainNeededBy(result(600).Figures), 36);
  Code.add(result(150).Figures);
  EXPECT_EQ(Code.gainNeededBy(result(150).Figures), 6);
  EXPECT_GT(Code.gainNeededBy(result(151).Figures), 18);
}

TEST(Choice, AKernelThatWaitsKeepsItsResidency) {
  TrialResult Stock = result(100, 128, 40);
  EXPECT_EQ(choose(Stock, result(50, 170)), Kept);
  Stock.MayWait = true;
  EXPECT_EQ(choose(Stock, result(50, 170)), Ground::WavesWhileWaiting);
  EXPECT_EQ(whyLeftAlone(Stock, result(50, 170)), Ground::WavesWhileWaiting);
  TrialResult Variant = result(50, 128);
  EXPECT_EQ(choose(Stock, Variant), Kept);
  Variant.Figures.LdsBytes = 4;
  EXPECT_EQ(choose(Stock, Variant), Ground::LdsWhileWaiting);
}

TEST(Choice, StaticLdsStaysWhereDynamicLdsMayBeAdded) {
  TrialResult Larger = result(90);
  Larger.Figures.LdsBytes = 1024;
  EXPECT_EQ(choose(result(100), Larger), Kept);
  EXPECT_EQ(choose(result(100), Larger, true), Ground::LdsBesideDynamic);
  EXPECT_EQ(whyLeftAlone(result(100), Larger), Ground::LdsBesideDynamic);
  EXPECT_EQ(whyLeftAlone(Larger, result(80)), Kept);
}

TEST(Choice, AVariantStartsWithItsLargestBlock) {
  TrialResult Variant = result(50, 256);
  Variant.Figures.MaxBlockSize = 1024;
  EXPECT_EQ(choose(result(100, 128, 40), Variant), Ground::CannotStart);
}

TEST(Choice, CalleesStayWithinTheBudget) {
  TrialResult Variant = result(90);
  Variant.CalleeRegisters = {200, 0, 30};
  EXPECT_EQ(choose(result(100), Variant), Kept);
  EXPECT_EQ(choose(result(100), Variant, false, RegisterCounts{200, 0, 32}), Kept);
  EXPECT_EQ(choose(result(100), Variant, false, RegisterCounts{128, 0, 32}),
            Ground::CalleeRegisters);
}

TEST(Choice, NoVariantDividesByZero) {
  TrialResult Variant = result(90);
  EXPECT_EQ(choose(result(100), Variant), Kept);
  Variant.DividesByZero = true;
  EXPECT_EQ(choose(result(100), Variant), Ground::DividesByZero);
}

TEST(Refusal, CrossesProcessesAsData) {
  const llvm::json::Value Sent = toJSON(Refusal(Ground::Spills, 1, 2));
  ASSERT_TRUE(Sent.getAsObject());
  Refusal Received;
  llvm::json::Path::Root Root;
  ASSERT_TRUE(fromJSON(Sent, Received, Root));
  EXPECT_EQ(Received.Why, Ground::Spills);
  EXPECT_EQ(Received.text(), "spills 1 -> 2");
}

Launch blocksOf(uint32_t Min, uint32_t Max) {
  Launch L;
  L.Block[0] = {Min, Max};
  return L;
}

/// A kernel of 100 instructions has variants for blocks of 64 and of 1024, and one for both.
ModuleDecisions merged(uint64_t Small, uint64_t Large, uint64_t Both, uint32_t MostForBoth = 1024) {
  ModuleDecisions Module;
  KernelDecision &Kernel = Module.Kernels.emplace_back();
  Kernel.After = result(100).Figures;
  std::vector<Launch> Guards{blocksOf(64, 64), blocksOf(1024, 1024)};
  EXPECT_TRUE(addWidest(Guards, {}));
  Guards.back().Block[0].Max = MostForBoth;
  for (auto [Guard, Size] : llvm::zip_equal(Guards, std::array{Small, Large, Both})) {
    Kernel.Variants.push_back({Kernel.Variants.size() + 1,
                               VariantDecision::Pays,
                               Guard,
                               {},
                               Kernel.After,
                               result(Size).Figures});
    Kernel.Variants.back().OfWidest = result(Both).Figures;
  }
  Kernel.Variants.back().IsMerger = Kernel.Variants.back().IsWidest = true;
  markSpares(Kernel, 3);
  return Module;
}

std::string slotsOf(llvm::ArrayRef<ModuleDecisions> Architectures) {
  std::string Slots;
  for (const Route &R : agreeOnRoutes(Architectures))
    Slots += std::to_string(R.Slot);
  return Slots;
}

TEST(Routes, ANarrowVariantMustBeatTheWidest) {
  EXPECT_EQ(slotsOf(merged(48, 48, 50)), "3");
  EXPECT_EQ(slotsOf(merged(48, 47, 50)), "23");
  // The second takes the merger's place, so any gain will do.
  EXPECT_EQ(slotsOf(merged(47, 49, 50)), "12");
  EXPECT_EQ(slotsOf(merged(48, 48, 50, 512)), "23");
  // A launch is never left to a variant that is worse for it than the original.
  EXPECT_EQ(slotsOf(merged(95, 95, 101)), "12");
  EXPECT_EQ(slotsOf({merged(48, 48, 50), merged(48, 40, 50)}), "23");
}

TEST(Routes, LeaveOutWhatNoSiteReaches) {
  ModuleDecisions Module;
  KernelDecision &Kernel = Module.Kernels.emplace_back();
  Kernel.Name = "k";
  Kernel.Sites = {{"k", "a.hip", 1, {blocksOf(64, 64)}}, {"k", "a.hip", 2, {blocksOf(32, 32)}}};
  // The first is hidden by the narrower ones, and the last matches no site.
  for (const Launch &Guard : {blocksOf(1, 64), blocksOf(64, 64), blocksOf(1, 32), blocksOf(99, 99)})
    Kernel.Variants.push_back(
        {Kernel.Variants.size() + 1, VariantDecision::Pays, Guard, {}, {}, {}});

  const std::vector<Route> Routes = agreeOnRoutes(Module);
  ASSERT_EQ(Routes.size(), 2U);
  for (const Route &R : Routes) {
    ASSERT_EQ(R.ReachedFrom.size(), 1U);
    EXPECT_EQ(R.ReachedFrom.front().Line, R.Slot - 1);
  }
  const VariantDecision Hidden = withOnly(Routes, Module).Kernels.front().Variants.front();
  EXPECT_EQ(Hidden.Status, VariantDecision::Declined);
  EXPECT_EQ(Hidden.Why.Why, Ground::Unreached);
}

} // namespace
