#include "Random.h"

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/AMDGPU/ModuleFile.h"
#include "gridfold/Compat/BackEnd.h"
#include "gridfold/Emulator/CompareRuns.h"
#include "gridfold/Emulator/DeviceMemory.h"
#include "gridfold/Passes/Optimize.h"
#include "gridfold/Spirv/Spirv.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

#include <gtest/gtest.h>
#include <numeric>

using namespace llvm;
using namespace gridfold;

namespace {

struct RoundTrip : testing::Test {
  void SetUp() override {
    if (!sys::findProgramByName("llvm-spirv-19"))
      GTEST_SKIP() << "llvm-spirv-19 is not on PATH";
    if (!compat::writesSpirv())
      GTEST_SKIP() << "this LLVM cannot write SPIR-V";
  }

  static std::unique_ptr<Module> trip(Module &M, const ImportOptions &Options, LLVMContext &Into) {
    cantFail(encodeFacts(M));
    auto Back = importSpirv({cantFail(emitSpirv(M)), "trip"}, Options, Into);
    if (!Back)
      report_fatal_error(Back.takeError());
    return std::move(*Back);
  }
};

std::string randomFacts(Random &R) {
  auto Three = [&](std::initializer_list<uint32_t> Choices) {
    return Dim3<uint32_t>{R.pick(Choices), R.pick(Choices), R.pick(Choices)};
  };
  auto Attribute = [&](StringRef Name, ArrayRef<uint32_t> Numbers) {
    return R.oneIn(2)
               ? ""
               : formatv(R"( "{0}"="{1:$[,]}")", Name, make_range(Numbers.begin(), Numbers.end()))
                     .str();
  };
  const Dim3<uint32_t> Shape = Three({1, 2, 3, 8});
  const uint32_t Size = volume(Shape);
  const uint32_t Waves = 1 + R.below(8);
  std::string Text =
      Attribute(attr::FlatSize, {R.pick({1U, Size}), R.pick({Size, Size + 1, 1024U})});
  Text += R.oneIn(2) ? Attribute(attr::Waves, Waves)
                     : Attribute(attr::Waves, {Waves, Waves + R.pick({0U, 4U})});
  Text += Attribute(attr::MaxGroups, Three({4, 65535, MaxU32}));
  Text += Attribute(attr::MinGroups, Three({1, 4}));
  Text += Attribute(attr::MaxShape, Three({8, 1024}));
  Text += Attribute(attr::Clusters, R.pick({Three({0}), Three({1024}), Three({1, 2})}));
  Text += formatv(R"( "uniform-work-group-size"="{0}")", R.oneIn(2));
  if (R.oneIn(3))
    Text += formatv(" !reqd_work_group_size !{{i32 {0}, i32 {1}, i32 {2}}", Shape[0], Shape[1],
                    Shape[2]);
  return Text;
}

TEST_F(RoundTrip, KeepsEveryValidSetOfFacts) {
  for (StringRef Target : {"spirv64-amd-amdhsa", "spirv64-unknown-unknown"}) {
    Random R(Target.size());
    std::string Text = formatv("target triple = \"{0}\"\n", Target);
    for (unsigned N = 0; N < 80; ++N)
      Text += formatv("define spir_kernel void @k{0}(i32 {1} %n) \"target-cpu\"=\"gfx1250\" {2} {{ "
                      "ret void }\n",
                      N, R.oneIn(2) ? "range(i32 3, 77)" : "", randomFacts(R));
    LLVMContext Context;
    const auto Before = cantFail(parseModule(MemoryBuffer::getMemBuffer(Text), Context));
    const auto Sent = cantFail(parseModule(MemoryBuffer::getMemBuffer(Text), Context));
    const auto After = trip(*Sent, {"gfx1250"}, Context);
    ASSERT_EQ(kernelsOf(*After).size(), 80U);
    for (const Function *Old : kernelsOf(*Before)) {
      const Function &New = *After->getFunction(Old->getName());
      EXPECT_TRUE(declaredBounds(*Old, DeviceModule(*Before)) ==
                  declaredBounds(New, DeviceModule(*After)))
          << Target.str() << ": " << Old->getAttributes().getFnAttrs().getAsString() << "\n"
          << New.getAttributes().getFnAttrs().getAsString();
      EXPECT_EQ(Old->getFnAttribute(attr::Waves), New.getFnAttribute(attr::Waves));
      EXPECT_EQ(Old->getArg(0)->getRange(), New.getArg(0)->getRange());
    }
  }
}

std::unique_ptr<Module> compileTranspose(std::vector<StringRef> Flags, LLVMContext &Context) {
  SmallString<128> Path;
  EXPECT_FALSE(sys::fs::createTemporaryFile("transpose", "bc", Path));
  const FileRemover Remover(Path);
  const StringRef Source = SOURCE_DIR "/examples/transpose.cl";
  Flags.insert(Flags.begin(), {CLANG, Source, "-w", "-O2", "-c", "-emit-llvm", "-o", Path});
  EXPECT_EQ(sys::ExecuteAndWait(CLANG, Flags), 0);
  return cantFail(readModule(Path, Context));
}

// The HIP examples make the same trip under `gridfold verify`.
TEST_F(RoundTrip, GivesTheOpenCLExampleItsResults) {
  const std::string Libraries = sys::Process::GetEnv("GRIDFOLD_DEVICE_LIBS").value_or("");
  auto Direct = std::make_unique<LLVMContext>();
  auto Tripped = std::make_unique<LLVMContext>();
  auto Stock = compileTranspose({"--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a",
                                 "-mcode-object-version=5", "--rocm-device-lib-path=" + Libraries},
                                *Direct);
  auto Back = trip(*compileTranspose({"--target=spirv64-amd-amdhsa", "-nogpulib"}, *Tripped),
                   {.Cpu = "gfx90a", .Libraries = {Libraries}}, *Tripped);
  optimizeModule(*Back, 3, {});

  constexpr int Width = 40;
  constexpr int Height = 20;
  auto Allocate = [] {
    return static_cast<float *>(DeviceMemory::get().allocate(sizeof(float) * Width * Height));
  };
  float *To = Allocate();
  float *From = Allocate();
  std::iota(From, From + ptrdiff_t{Width} * Height, 0.0F);
  std::array Sizes{Width, Height};
  const std::array<void *, 4> Arguments{static_cast<void *>(&To), static_cast<void *>(&From),
                                        Sizes.data(), &Sizes[1]};
  GlobalAddresses Globals;
  const auto A = cantFail(Program::load({std::move(Stock), std::move(Direct)}, Globals));
  const auto B = cantFail(Program::load({std::move(Back), std::move(Tripped)}, Globals));
  const Dispatch Launch{.Grid = {48, 32, 1}, .Block = {16, 16, 1}, .Arguments = Arguments.data()};
  const LaunchComparison Result =
      compareRuns({*A, "transpose", Launch}, {*B, "transpose", Launch}, A.get());
  EXPECT_EQ(Result.Verdict, Sameness::Same) << Result.Why;
  EXPECT_EQ(To[33 * Height + 19], 19 * Width + 33);
}

} // namespace
