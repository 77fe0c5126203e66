#include "Clusters.h"
#include "Property/RandomKernels.h"
#include "gridfold/AMDGPU/Processor.h"
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Compat/Passes.h"
#include "gridfold/Emulator/CompareRuns.h"
#include "gridfold/Emulator/DeviceMemory.h"
#include "gridfold/Passes/Pipeline.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/SourceMgr.h"

#include <gtest/gtest.h>
#include <numeric>

using namespace llvm;
using namespace gridfold;

namespace {

std::unique_ptr<Program> load(StringRef Text, bool Optimize) {
  auto Context = std::make_unique<LLVMContext>();
  SMDiagnostic Problem;
  auto M = parseAssemblyString(
      ("target datalayout = \"" + compat::dataLayoutOf(Triple(HsaTriple)) + "\"\n" + Text).str(),
      Problem, *Context);
  if (!M)
    report_fatal_error(Problem.getMessage() + ": " + Problem.getLineContents());
  if (Optimize) {
    PassBuilder Builder = compat::passBuilder(M->getContext(), nullptr, {});
    ModulePassManager Passes;
    addGridfoldPasses(Passes);
    runPasses(Builder, std::move(Passes), *M);
  }
  GlobalAddresses Globals;
  return cantFail(Program::load({std::move(M), std::move(Context)}, Globals, /*Quick=*/true));
}

LaunchComparison compare(Program &Stock, Program &Other, StringRef Kernel, Dispatch Launch,
                         uint32_t Number, uint64_t Size = 0) {
  static void *Output = DeviceMemory::get().allocate(RandomKernelOutput);
  static void *Input = [] {
    auto *Words = static_cast<uint32_t *>(DeviceMemory::get().allocate(RandomKernelInput));
    constexpr size_t Count = RandomKernelInput / sizeof *Words;
    std::iota(Words, Words + Count, 0);
    return Words;
  }();
  const std::array<void *, 4> Arguments{static_cast<void *>(&Output), &Number,
                                        static_cast<void *>(&Input), &Size};
  Launch.Arguments = Arguments.data();
  return compareRuns({Stock, Kernel, Launch}, {Other, Kernel, Launch}, &Stock);
}

// A case is one launch of one kernel. GRIDFOLD_RANDOM_CASES asks for more of them.
TEST(Execution, GridfoldChangesNoResult) {
  const uint64_t Wanted =
      std::stoull(sys::Process::GetEnv("GRIDFOLD_RANDOM_CASES").value_or("3000"));
  uint64_t Cases = 0;
  uint64_t Cheaper = 0;
  for (unsigned Seed = 0; Cases < Wanted; ++Seed) {
    const RandomKernels Module(Seed, 25);
    const auto Stock = load(Module.Text, false);
    const auto Folded = load(Module.Text, true);
    for (const RandomKernel &Kernel : Module.Kernels) {
      for (const Dispatch &Launch : Kernel.Launches) {
        const LaunchComparison Result = compare(*Stock, *Folded, Kernel.Name, Launch, ++Cases,
                                                Launch.Grid[0] - Kernel.Shortfall);
        ASSERT_EQ(Result.Verdict, Sameness::Same)
            << Result.Why << "\nseed " << Seed << ", " << Kernel.Name << ", grid "
            << testing::PrintToString(Launch.Grid) << ", block "
            << testing::PrintToString(Launch.Block) << "\n"
            << Module.Text;
        Cheaper += Result.After.Operations < Result.Before.Operations ? 1 : 0;
      }
    }
  }
  EXPECT_GT(Cheaper, Cases / 3);
}

/// A kernel whose work-items each write their own word.
std::string kernel(StringRef Attributes, StringRef Body) {
  return (R"(target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) "target-cpu"="gfx90a" )" +
          Attributes + R"( {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workgroup.id.y()
  %slot = getelementptr [8 x i32], ptr addrspace(1) %out, i32 %y, i32 %x
  )" + Body +
          R"(
  store i32 %v, ptr addrspace(1) %slot
  ret void
})")
      .str();
}

std::string hiddenLoad(unsigned Offset, StringRef Metadata = "") {
  return ("%p = getelementptr i8, ptr addrspace(4) %hidden, i32 " + Twine(Offset) +
          "\n%v = load i32, ptr addrspace(4) %p" + Metadata)
      .str();
}

void expectVerdict(const std::string &Stock, const std::string &Other, Sameness Verdict,
                   StringRef Why) {
  Dispatch Launch;
  Launch.Block = {8, 1, 1};
  Launch.Grid = {8, 2, 1};
  Launch.TimeoutSeconds = 0.2;
  const LaunchComparison Result = compare(*load(Stock, false), *load(Other, false), "k", Launch, 0);
  EXPECT_EQ(Result.Verdict, Verdict) << Other;
  EXPECT_TRUE(StringRef(Result.Why).contains(Why)) << Result.Why;
}

TEST(Execution, CatchesPlantedFaults) {
  auto Caught = [](StringRef Body, StringRef Attributes, StringRef Faulty, StringRef Why) {
    expectVerdict(kernel("", Body), kernel("", Body), Sameness::Same, "");
    expectVerdict(kernel("", Body), kernel(Attributes, Faulty), Sameness::Different, Why);
  };
  constexpr StringLiteral ReadY = "%v = call i32 @llvm.amdgcn.workgroup.id.y()";
  Caught(hiddenLoad(0), "", hiddenLoad(4),
         "byte 0) stock wrote 0x00000001 and gridfold 0x00000002");
  Caught(hiddenLoad(4), "", hiddenLoad(4, ", !range !{i32 0, i32 2}"), "is outside [0,2)");
  Caught(ReadY, "", "%v = call range(i32 0, 1) i32 @llvm.amdgcn.workgroup.id.y()",
         "is outside [0,1)");
  Caught(ReadY, R"("amdgpu-no-workgroup-id-y")", ReadY, "reads workgroup-id-y, which was given up");
  Caught(hiddenLoad(77), R"("amdgpu-no-hostcall-ptr")", hiddenLoad(77), "a read of hostcall-ptr");
  // A guard that forgot the grid's y.
  Caught(ReadY, R"("amdgpu-max-num-workgroups"="1,1,1")", ReadY, "the number of groups in y is 2");
  Caught(ReadY, "!reqd_work_group_size !{i32 8, i32 2, i32 1}", ReadY, "the block size in y is 1");
  Caught(ReadY, "", "%v = load i32, ptr addrspace(1) null", "it crashes");
  Caught(ReadY, "", "br label %spin\nspin:\nbr label %spin\nnever:\n%v = add i32 0, 0",
         "does not end in time");
}

TEST(Execution, LeavesUndecidedWhatItCannotJudge) {
  auto Undecided = [](StringRef Body, StringRef Other, StringRef Why) {
    expectVerdict(kernel("", Body), kernel("", Other), Sameness::Undecided, Why);
  };
  const std::string Zero = "%v = add i32 0, 0";
  Undecided(R"(%v = call i32 asm "v_mov_b32 $0, 0", "=v"())", Zero, "inline assembly");
  Undecided("%v = call i32 @llvm.amdgcn.s.getreg(i32 0)", Zero,
            "unsupported: llvm.amdgcn.s.getreg");
  Undecided("%v = load i32, ptr addrspace(1) null", Zero, "even without gridfold: it crashes");
  Undecided("%v = atomicrmw xchg ptr addrspace(1) %out, i32 %x monotonic", "%v = add i32 %x, 99",
            "a race");
}

TEST(Execution, ModelsClustersAndPartialGroups) {
  auto Result = [](StringRef Body, Dispatch Launch) {
    auto *Output = static_cast<uint32_t *>(DeviceMemory::get().allocate(RandomKernelOutput));
    uint32_t Number = 0;
    const std::array<void *, 2> Arguments{static_cast<void *>(&Output), &Number};
    Launch.Arguments = Arguments.data();
    EXPECT_EQ(load(kernel("", Body), false)->run("k", Launch).End, RunResult::Finished);
    return std::vector(Output, Output + 4);
  };
  using Words = std::vector<uint32_t>;
  const std::string PacketGrid = R"(%d = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
    %p = getelementptr i8, ptr addrspace(4) %d, i32 12
    %v = load i32, ptr addrspace(4) %p)";
  const Dispatch Partial{.Grid = {10, 1, 1}, .Block = {4, 1, 1}};
  const Dispatch Clustered{.Grid = {24, 1, 1}, .Block = {4, 1, 1}, .Cluster = {2, 1, 1}};
  EXPECT_EQ(Result("%v = call i32 @llvm.amdgcn.workgroup.id.x()", Partial), (Words{2, 2, 1, 1}));
  EXPECT_EQ(Result(hiddenLoad(0), Partial)[0], 2U);
  EXPECT_EQ(Result(PacketGrid, Partial)[0], 10U);
  if (!hasClusters())
    return;
  EXPECT_EQ(Result("%v = call i32 @llvm.amdgcn.cluster.id.x()", Clustered)[0], 2U);
  EXPECT_EQ(Result(hiddenLoad(0), Clustered)[0], 6U);
  EXPECT_EQ(Result(PacketGrid, Clustered)[0], 3U);
}

TEST(Execution, RunsWhatOnlyHoldsBackTheOptimiser) {
  auto IsIdentity = [](const std::string &Body) {
    expectVerdict(kernel("", "%v = add i32 %x, 0"), kernel("", Body), Sameness::Same, "");
  };
  IsIdentity(R"(%v = call i32 asm "", "=v,0"(i32 %x))");
  IsIdentity(R"(%v = call i32 asm sideeffect "", "=s,0"(i32 %x))");
  IsIdentity(R"(call void asm sideeffect "", "~{memory}"()
    %v = add i32 %x, 0)");
  for (const auto &[Type, Suffix] :
       {std::pair{"float", "f32"}, {"<2 x half>", "v2f16"}, {"<2 x bfloat>", "v2bf16"}})
    IsIdentity(formatv(R"(%f = bitcast i32 %x to {0}
      %g = call {0} @llvm.arithmetic.fence.{1}({0} %f)
      %v = bitcast {0} %g to i32)",
                       Type, Suffix));
}

TEST(Execution, AllowsAToleranceOnlyUnderFastMath) {
  auto Writes = [](StringRef Flags, StringRef Number) {
    return kernel(
        "",
        ("%f = fadd " + Flags + " float " + Number + ", 0.0\n%v = bitcast float %f to i32").str());
  };
  expectVerdict(Writes("reassoc", "1.0"), Writes("reassoc", "0x3FF0000020000000"), Sameness::Same,
                "");
  expectVerdict(Writes("reassoc", "1.0"), Writes("reassoc", "1.125"), Sameness::Different, "");
  expectVerdict(Writes("reassoc", "0x7FF8000000000000"), Writes("reassoc", "0xFFF8000000000000"),
                Sameness::Same, "");
  expectVerdict(Writes("reassoc", "0xFFFFFFFFE0000000"), Writes("reassoc", "0xFFFFFFFFC0000000"),
                Sameness::Different, "");
  expectVerdict(Writes("contract arcp afn", "1.0"),
                Writes("contract arcp afn", "0x3FF0000020000000"), Sameness::Different, "");
  expectVerdict(Writes("", "1.0"), Writes("", "0x3FF0000020000000"), Sameness::Different, "");
}

} // namespace
