#include "gridfold/Emulator/DeviceMemory.h"
#include "gridfold/Emulator/MachineProgram.h"
#include "gridfold/Support/ChildProcess.h"
#include "gridfold/Support/Files.h"

#include "llvm/Support/FileUtilities.h"

#include <gtest/gtest.h>

using namespace llvm;
using namespace gridfold;

namespace {

/// A kernel whose work-items each store `%v`. Nothing is inferred, so each attribute reaches the
/// back end as it is written.
struct Kernel {
  std::string Body, Attributes = "", Cpu = "gfx90a";

  std::string object() const {
    SmallString<128> Path;
    cantFail(errorCodeToError(sys::fs::createTemporaryFile("kernel", "ll", Path)));
    const std::string Source(Path);
    const FileRemover First(Source), Second(Source + ".o"), Third(Source + ".co");
    cantFail(writeFile(Source, [&](raw_ostream &OS) {
      OS << R"(target triple = "amdgcn-amd-amdhsa"
        @table = protected addrspace(1) externally_initialized global [4 x i32] [i32 5, i32 6, i32 7, i32 8]
        define hidden i32 @callee(ptr %p) noinline {
          %y = call i32 @llvm.amdgcn.workitem.id.y()
          store i32 %y, ptr %p
          ret i32 %y
        }
        define amdgpu_kernel void @k(ptr addrspace(1) %out) )"
         << Attributes << R"( {
          %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
          %slot = getelementptr i32, ptr addrspace(1) %out, i32 %low
          )"
         << Body << R"(
          store i32 %v, ptr addrspace(1) %slot
          ret void
        }
        !llvm.module.flags = !{!0}
        !0 = !{i32 1, !"amdhsa_code_object_version", i32 500})";
    }));
    const std::string Tools = TOOLS;
    EXPECT_EQ(runProgram(
                  {{Tools + "/llc", "-filetype=obj", "-mcpu=" + Cpu, Source, "-o", Source + ".o"}}),
              0);
    EXPECT_EQ(runProgram({{Tools + "/ld.lld", "-shared", Source + ".o", "-o", Source + ".co"}}), 0);
    return contentsOrEmpty(Source + ".co");
  }
};

struct Outcome {
  RunResult Run;
  std::vector<uint32_t> Words;
};

Outcome run(MachineProgram &Code) {
  auto *Output = static_cast<uint32_t *>(DeviceMemory::get().allocate(64));
  const std::array<void *, 1> Arguments{static_cast<void *>(&Output)};
  RunResult Run =
      Code.run("k", {.Grid = {2, 2, 1}, .Block = {2, 2, 1}, .Arguments = Arguments.data()});
  return {std::move(Run), {Output, Output + 4}};
}

Outcome run(const Kernel &K) { return run(*cantFail(MachineProgram::load({K.object(), ""}))); }

using Words = std::vector<uint32_t>;

/// \p Body gives \p Right, but not with \p Promise.
void expectCaught(const std::string &Body, const Words &Right, const std::string &Promise,
                  StringRef Why, const std::string &Cpu = "gfx90a") {
  const Outcome Honest = run({Body, "", Cpu});
  EXPECT_EQ(Honest.Run.Why, "") << Body;
  EXPECT_EQ(Honest.Words, Right) << Body;
  const Outcome Faulty = run({Body, Promise, Cpu});
  EXPECT_NE(Faulty.Words, Right) << Promise;
  EXPECT_TRUE(StringRef(Faulty.Run.Why).contains(Why)) << Promise << ": " << Faulty.Run.Why;
}

std::string loadFrom(StringRef Block, unsigned Offset) {
  return ("%b = call ptr addrspace(4) @llvm.amdgcn." + Block +
          ".ptr()\n%p = getelementptr i8, ptr addrspace(4) %b, i32 " + Twine(Offset) +
          "\n%h = load i16, ptr addrspace(4) %p\n%v = zext i16 %h to i32")
      .str();
}

TEST(MachineCode, CatchesFalsePromises) {
  for (const char *Cpu : {"gfx900", "gfx90a", "gfx942"}) {
    SCOPED_TRACE(Cpu);
    const std::string NoY = R"("amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z")";
    // The read is in a callee, because one in the kernel itself crashes the back end of LLVM 19.
    expectCaught("%stack = alloca i32, addrspace(5)\n"
                 "%p = addrspacecast ptr addrspace(5) %stack to ptr\n%v = call i32 @callee(ptr %p)",
                 {0, 0, 1, 1}, NoY, "", Cpu);
    expectCaught(loadFrom("implicitarg", 14), {2, 2, 2, 2}, R"("amdgpu-no-implicitarg-ptr")",
                 "at offset 20 of its argument block of 8 bytes", Cpu);
    expectCaught(loadFrom("dispatch", 6), {2, 2, 2, 2}, R"("amdgpu-no-dispatch-ptr")", "", Cpu);
    expectCaught("%v = call i32 @llvm.amdgcn.workitem.id.x()", {0, 1, 0, 1},
                 "!reqd_work_group_size !{i32 4, i32 1, i32 1}",
                 "the block is 2 x 2 x 1, but the kernel requires 4 x 1 x 1", Cpu);
  }
}

TEST(MachineCode, PoisonsWhatWasNotAskedFor) {
  constexpr uint32_t Poison = 0xEBADEBAD;
  const std::string Heap = loadFrom("implicitarg", 96);
  EXPECT_EQ(run({Heap}).Words[0], 0U);
  EXPECT_EQ(run({Heap, R"("amdgpu-no-heap-ptr")"}).Words[0], Poison >> 16);
  EXPECT_EQ(run({R"(%v = call i32 asm "s_mov_b32 $0, s30", "=s,~{s30}"())"}).Words[0], Poison);
  EXPECT_EQ(run({R"(%v = call i32 asm "v_mov_b32 $0, v100", "=v"())"}).Run.Why,
            "v_mov_b32 uses v100, which the kernel descriptor does not ask for");
  EXPECT_EQ(run({R"(%v = call i32 asm "v_mov_b32 $0, v100", "=v,~{v100}"())"}).Words[0], Poison);
}

TEST(MachineCode, AllowsALoadOfArgumentsToBeWidened) {
  auto Load = [](StringRef Instruction) {
    return run({(R"(%p = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
                    %v = call i32 asm ")" +
                 Instruction + R"(", "={s23},s,~{s[16:22]}"(ptr addrspace(4) %p))")
                    .str(),
                R"("amdgpu-no-implicitarg-ptr")"});
  };
  EXPECT_EQ(Load("s_load_dwordx4 s[20:23], $1, 0").Words[0], 0xEBADEBAD);
  for (const StringRef Past : {"s_load_dwordx8 s[16:23], $1, 0", "s_load_dwordx4 s[20:23], $1, 8",
                               "s_load_dwordx2 s[22:23], $1, 4"})
    EXPECT_EQ(Load(Past).Run.End, RunResult::Violation) << Past.str();
}

TEST(MachineCode, NamesWhatItDoesNotModel) {
  const RunResult Run =
      run({"%t = call i64 @llvm.amdgcn.s.memtime()\n%v = trunc i64 %t to i32"}).Run;
  EXPECT_EQ(Run.End, RunResult::Unsupported);
  EXPECT_EQ(Run.Why, "unsupported: the instruction s_memtime");
  EXPECT_EQ(run({R"(%v = call i32 asm "v_mad_u32_u24 $0, 1, 2, 3 clamp", "=v"())"}).Run.End,
            RunResult::Unsupported);
  EXPECT_EQ(toString(MachineProgram::load({Kernel{"%v = add i32 0, 0", "", "gfx803"}.object(), ""})
                         .takeError()),
            "unsupported: the machine code of gfx803");
}

TEST(MachineCode, CountsEachClass) {
  auto Counts = [](StringRef Lines) {
    return run({(R"(%stack = alloca i32, addrspace(5)
                    store volatile i32 0, ptr addrspace(5) %stack
                    %v = call i32 asm sideeffect "v_mov_b32 $0, 0\0A)" +
                 Lines + R"(", "=v,~{v[8:9]},~{s[20:21]},~{scc}"())")
                    .str(),
                "", "gfx942"})
        .Run.Counts.ByClass;
  };
  const auto Base = Counts("");
  auto More = Counts(R"(s_mov_b32 s20, 3\0Aagain:\0A)"
                     R"(v_add_u32 v8, $0, $0\0Ads_read_b32 v9, $0\0Ads_write_b32 $0, v9\0A)"
                     R"(scratch_load_dword v9, $0, off\0As_sub_u32 s20, s20, 1\0A)"
                     R"(s_cmp_lg_u32 s20, 0\0As_cbranch_scc1 again\0A)"
                     R"(s_mov_b64 s[20:21], src_shared_base\0Av_mov_b64 v[8:9], s[20:21]\0A)"
                     R"(flat_load_dword v8, v[8:9])");
  for (auto [Count, Before] : zip(More, Base))
    Count -= Before;
  EXPECT_EQ(More, (decltype(More){4, 11, 0, 3, 7}));
}

TEST(MachineCode, GivesATwinTheProgramsVariables) {
  // The second address is outside the table until the lane's number is added.
  for (const char *First : {"4", "-8"}) {
    const std::string Object =
        Kernel{
            formatv(
                R"(%far = call ptr addrspace(1) asm "", "=s,0"(ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @table, i64 {0}))
                          %near = getelementptr i8, ptr addrspace(1) %far, i64 {1}
                          %p = getelementptr i32, ptr addrspace(1) %near, i32 %low
                          %v = atomicrmw add ptr addrspace(1) %p, i32 10 monotonic)",
                First, -std::stoi(First))}
            .object();
    const auto Own = cantFail(MachineProgram::load({Object, ""}));
    const auto Twin = cantFail(MachineProgram::load({Object, ""}, Own.get()));
    EXPECT_EQ(run(*Twin).Words, (Words{5, 6, 7, 8}));
    EXPECT_EQ(run(*Own).Words, (Words{15, 16, 17, 18}));
  }
}

} // namespace
