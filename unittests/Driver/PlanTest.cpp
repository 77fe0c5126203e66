#include "gridfold/Driver/Plan.h"

#include "gridfold/Driver/Installation.h"

#include <gtest/gtest.h>

using namespace gridfold;

namespace {

Plan planOf(std::initializer_list<const char *> Jobs) {
  std::string Listing = "clang version 23.0.0git\n";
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
  EXPECT_EQ(whyNotAsk({"mpicxx", "-c", "a.cpp"}), "");
  EXPECT_EQ(whyNotAsk({"clang++", "a.hip", "-o", "-"}), "");
  EXPECT_EQ(whyNotAsk({"clang++", "@flags"}), "");
}

TEST(Plan, TellsBuildsOfOneVersionApart) {
  EXPECT_EQ(identifyCompiler("gcc version 12.2.0"), "");
  EXPECT_EQ(identifyCompiler("hipcc-cmd: x\nAMD clang version 19.0.0git (roc-6.4.0 c7fe45c)\n"
                             "InstalledDir: /a\nBuild config: +assertions\n \"clang version 1\""),
            "AMD clang version 19.0.0git (roc-6.4.0 c7fe45c), Build config: +assertions");
}

// From clang 23 the new driver and LTO are the default, and the triple names the GPU.
TEST(Plan, ReadsTheJobsOfClang23) {
  const char *ToBitcode = "-cc1 -triple amdgpu9.0a-amd-amdhsa -O3 -emit-llvm-bc -flto=full "
                          R"(-fcuda-is-device -x hip "a \"b\".hip")";
  const Plan P = planFromListing(std::string(" \"clang\" ") + ToBitcode +
                                 "\n \"llvm-offload-binary\"\n \"clang-linker-wrapper\" "
                                 "--emit-fatbin-only\n \"clang\" " +
                                 Host);
  ASSERT_EQ(P.Units.size(), 1U);
  EXPECT_TRUE(P.CompilesDeviceCode && P.WhyNoVariants.empty());
  EXPECT_TRUE(P.LinksDeviceCode && P.LeavesBitcode);
}

TEST(Plan, ReadsTheJobsOfClang24) {
  const Plan P = planOf({"-cc1 -triple amdgpu9.42-amd-amdhsa -mno-xnack -msramecc -O3 "
                         "-emit-llvm-bc -flto=full -fcuda-is-device -x hip a.hip",
                         "-m elf64_amdgpu",
                         "-cc1 -triple x86_64-pc-linux-gnu -O3 -emit-obj "
                         "-foffload-include-binary a.hipfb -x hip a.hip"});
  ASSERT_EQ(P.Units.size(), 1U);
  EXPECT_TRUE(P.Units[0].IsFinishedByLink);
  EXPECT_EQ(processorOf(P.Units[0].DeviceJobs[0]), "gfx942:sramecc+:xnack-");
  EXPECT_EQ(processorOf({"-target-cpu", "gfx90a", "+xnack", "-sramecc"}), "gfx90a:sramecc-:xnack+");
  EXPECT_FALSE(hasWord(asBitcodeJob(P.Units[0].HostJob, "a.bc"), "hipfb"));
}

TEST(Plan, PairsTheHalvesOfASource) {
  const Plan P = planOf({Device, Device, "-m elf64_amdgpu", Host});
  ASSERT_EQ(P.Units.size(), 1U);
  EXPECT_EQ(P.Units[0].Source, "a \"b\".hip");
  EXPECT_EQ(P.Units[0].DeviceJobs.size(), 2U);
  EXPECT_FALSE(P.LinksDeviceCode);
  EXPECT_EQ(planOf({Host, Device}).Units.size(), 1U);
}

TEST(Plan, SaysWhyThereAreNoVariants) {
  EXPECT_TRUE(planOf({Device}).WhyNoVariants.at(0).ends_with("only its device half is compiled"));
  EXPECT_TRUE(
      planOf({Device, Host, Device, Host}).WhyNoVariants.at(0).ends_with("it is named twice"));
  EXPECT_EQ(planOf({Host}).WhyPlain, "the command generates no AMD GPU code");
}

TEST(Plan, LoadsThePluginIntoADeviceLinkBeforeTheInputs) {
  EXPECT_EQ(withFlags({"clang", "--", "a.o"}, pluginFlags(planOf({"-m elf64_amdgpu"}), "p.so")),
            (CommandLine{"clang", "-Xoffload-linker-amdgcn-amd-amdhsa", "--load-pass-plugin=p.so",
                         "--", "a.o"}));
}

TEST(Plan, ABitcodeJobWritesNoOtherFile) {
  EXPECT_EQ(
      asBitcodeJob({"clang", "-emit-obj", "-dependency-file", "a.d", "-o", "a.o", "a.hip"}, "t"),
      (CommandLine{"clang", "a.hip", "-emit-llvm-bc", "-w", "-o", "t"}));
}

} // namespace
