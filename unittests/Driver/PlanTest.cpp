#include "gridfold/Driver/Plan.h"

#include "llvm/Config/llvm-config.h"

#include <gtest/gtest.h>

using namespace gridfold;

namespace {

Plan planOf(std::initializer_list<const char *> Jobs) {
  std::string Listing = "Debian clang version " LLVM_VERSION_STRING "\n";
  for (const char *Job : Jobs)
    Listing += std::string(" \"clang\" ") + Job + "\n";
  return planFromListing(Listing);
}

constexpr const char *Device =
    R"(-cc1 -triple amdgcn-amd-amdhsa -O3 -emit-obj -fcuda-is-device -x hip "a \"b\".hip")";
constexpr const char *Host =
    R"(-cc1 -triple x86_64-pc-linux-gnu -O3 -emit-obj -x hip "a \"b\".hip")";

TEST(Plan, AsksOnlyAboutCommandsThatMayHaveGpuCode) {
  EXPECT_EQ(whyNotAsk({"g++", "-c", "a.cpp"}), "the command has no AMD GPU code");
  EXPECT_EQ(whyNotAsk({"clang++", "-x", "hip", "-"}), "the input is a stream");
  EXPECT_EQ(whyNotAsk({"clang++", "a.hip", "-o", "-"}), "");
  EXPECT_EQ(whyNotAsk({"clang++", "@flags"}), "");
}

TEST(Plan, RefusesOtherCompilersAndVersions) {
  EXPECT_EQ(planFromListing("gcc version 12.2.0").WhyPlain,
            "the compiler is not clang, or it rejects the command");
  EXPECT_TRUE(
      planFromListing("AMD clang version 19.0.0git")
          .WhyPlain.starts_with("the compiler is clang 19.0.0, and gridfold was built for LLVM"));
}

TEST(Plan, PairsTheHalvesOfASource) {
  const Plan P = planOf({Device, Device, "-m elf64_amdgpu", Host});
  ASSERT_EQ(P.Units.size(), 1U);
  EXPECT_EQ(P.Units[0].Source, "a \"b\".hip");
  EXPECT_EQ(P.Units[0].DeviceJobs.size(), 2U);
  EXPECT_FALSE(P.Units[0].HostComesFirst);
  EXPECT_FALSE(P.LinksDeviceCode);
  EXPECT_TRUE(planOf({Host, Device}).Units.at(0).HostComesFirst);
}

TEST(Plan, SaysWhyThereAreNoVariants) {
  EXPECT_TRUE(planOf({Device}).WhyNoVariants.at(0).ends_with("only its device half is compiled"));
  EXPECT_TRUE(
      planOf({Device, Host, Device, Host}).WhyNoVariants.at(0).ends_with("it is named twice"));
  EXPECT_EQ(planOf({Host}).WhyPlain, "the command generates no AMD GPU code");
}

TEST(Plan, LoadsThePluginIntoADeviceLinkBeforeTheInputs) {
  EXPECT_EQ(withPlugin({"clang", "--", "a.o"}, planOf({"-m elf64_amdgpu"}), "p.so"),
            (CommandLine{"clang", "-Xoffload-linker-amdgcn-amd-amdhsa", "--load-pass-plugin=p.so",
                         "--", "a.o"}));
}

TEST(Plan, ABitcodeJobWritesNoOtherFile) {
  EXPECT_EQ(
      asBitcodeJob({"clang", "-emit-obj", "-dependency-file", "a.d", "-o", "a.o", "a.hip"}, "t"),
      (CommandLine{"clang", "a.hip", "-emit-llvm-bc", "-w", "-o", "t"}));
}

} // namespace
