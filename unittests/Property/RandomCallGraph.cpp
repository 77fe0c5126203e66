#include "Property/RandomCallGraph.h"

#include "Clusters.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {
namespace {

class Writer {
public:
  Writer(RandomCallGraph &Graph, unsigned Seed) : Graph(Graph), R(Seed) {}

  void write() {
    Graph.Functions.resize(NumKernels + NumHelpers);
    for (unsigned I = 0; I < Graph.Functions.size(); ++I)
      Graph.Functions[I].Name = "f" + std::to_string(I);
    Graph.Prologue = formatv(
        R"(target triple = "amdgcn-amd-amdhsa"
@lds = internal addrspace(3) global i32 poison
@sink = addrspace(1) global ptr addrspace(4) null
declare void @opaque()
declare void @promising() "amdgpu-no-dispatch-ptr" "amdgpu-no-heap-ptr" "amdgpu-agpr-alloc"="0"
define internal void @reader(ptr addrspace(4) %p) #0 {{
  load volatile i64, ptr addrspace(4) %p
  ret void
}
attributes #0 = {{ "target-cpu"="{0}" }
!llvm.module.flags = !{{!0}
!0 = !{{i32 1, !"amdhsa_code_object_version", i32 {1}}
)",
        R.pick({"gfx600", "gfx803", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx1030",
                latestProcessor()}),
        R.pick({400, 500, 600}));
    for (unsigned I = 0; I < Graph.Functions.size(); ++I)
      writeFunction(Graph.Functions[I], I < NumKernels);
  }

private:
  std::string launchAttributes(RandomFunction &F) {
    std::string Text;
    if (!R.oneIn(4)) {
      F.MaxFlat = R.pick({64U, 128U, 256U, 1024U});
      Text +=
          formatv(R"( "amdgpu-flat-work-group-size"="{0},{1}")", R.pick({1, 32, 64}), F.MaxFlat);
    }
    if (R.oneIn(2))
      Text += formatv(R"( "amdgpu-waves-per-eu"="{0}")", R.pick({"2", "4,8", "1,4", "8,8"}));
    if (!R.oneIn(4))
      Text += formatv(R"( "amdgpu-max-num-workgroups"="{0},{1},1")", R.pick({8U, 64U, ~0U}),
                      R.pick({1, 4}));
    if (!R.oneIn(4))
      Text += formatv(R"( "amdgpu-cluster-dims"="{0}")",
                      R.pick({"0,0,0", "2,1,1", "2,2,1", "1024,1024,1024"}));
    return Text + formatv(R"( "uniform-work-group-size"="{0}")", !R.oneIn(4)).str();
  }

  std::string callee(RandomFunction &F) {
    const unsigned Index = NumKernels + R.below(NumHelpers);
    F.Callees.insert(Index);
    return "@" + Graph.Functions[Index].Name;
  }

  std::string call(RandomFunction &F) {
    if (!HasIndirectCalls || R.oneIn(2))
      return "call void " + callee(F) + "(i1 %c)";
    const std::string A = callee(F);
    const std::string B = callee(F);
    if (R.oneIn(2))
      return formatv("%t# = select i1 %c, ptr {0}, ptr {1}\ncall void %t#(i1 %c)", A, B);
    const std::string Table = "@table" + std::to_string(++Names);
    Graph.Prologue +=
        formatv("{0} = internal addrspace(4) constant [2 x ptr] [ptr {1}, ptr {2}]\n", Table, A, B);
    return "%i# = zext i1 %c to i32\n%p# = getelementptr ptr, ptr addrspace(4) " + Table +
           ", i32 %i#\n%t# = load ptr, ptr addrspace(4) %p#\ncall void %t#(i1 %c)";
  }

  std::string hiddenRead() {
    const unsigned A = R.pick({0, 12, 22, 24, 31, 40, 48, 73, 80, 88, 96, 104, 112, 196, 200, 208});
    std::string Text = "%h# = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()\n";
    Text += formatv("%o# = select i1 %c, i64 {0}, i64 {1}\n", A, R.oneIn(3) ? R.below(120) : A);
    Text += formatv("%p# = getelementptr i8, ptr addrspace(4) %h#, i64 {0}\n",
                    R.oneIn(2) ? std::to_string(A) : "%o#");
    return Text + R.pick({"%v# = load volatile i8, ptr addrspace(4) %p#",
                          "%v# = load volatile i64, ptr addrspace(4) %p#",
                          "%v# = load volatile <4 x i32>, ptr addrspace(4) %p#",
                          "call void @reader(ptr addrspace(4) %p#)",
                          "store ptr addrspace(4) %p#, ptr addrspace(1) @sink"});
  }

  std::string statement(RandomFunction &F) {
    switch (R.below(10)) {
    case 0:
      F.ReadsY = true;
      return "%v# = call i32 @llvm.amdgcn.workitem.id.y()";
    case 1:
      return formatv("%v# = call i32 @llvm.amdgcn.{0}()",
                     R.pick({"workitem.id.x", "workitem.id.z", "workgroup.id.x", "workgroup.id.y",
                             "workgroup.id.z", hasClusters() ? "cluster.id.x" : "workgroup.id.x",
                             hasClusters() ? "cluster.id.z" : "workgroup.id.z", "lds.kernel.id"}));
    case 2:
      return hiddenRead();
    case 3:
      return R.pick(
          {"%v# = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()",
           "%v# = call ptr addrspace(4) @llvm.amdgcn.queue.ptr()",
           "%v# = call i64 @llvm.amdgcn.dispatch.id()", "call void @llvm.debugtrap()",
           "%v# = call i1 @llvm.amdgcn.is.shared(ptr null)",
           "%a# = alloca i32, addrspace(5)\n%v# = addrspacecast ptr addrspace(5) %a# to ptr",
           R"(call void asm sideeffect "", "a,a"(i32 0, <4 x i32> zeroinitializer))",
           R"(call void asm sideeffect "", "~{a9}"())", "call void @promising()"});
    case 4:
      if (R.oneIn(4))
        return "call void @opaque()";
      if (HasIndirectCalls)
        return "";
      return R.pick({"store volatile i32 0, ptr addrspace(3) @lds",
                     "store volatile i32 0, ptr addrspacecast (ptr addrspace(3) @lds to ptr)"});
    default:
      return call(F);
    }
  }

  void writeFunction(RandomFunction &F, bool IsKernel) {
    F.IsKernel = IsKernel;
    const char *Kind = R.pick({"internal", "internal", "internal", "private", "", "linkonce_odr"});
    F.Text = formatv("define {0} void @{1}(i1 %c) #0", IsKernel ? "amdgpu_kernel" : Kind, F.Name);
    if (IsKernel)
      F.Text += launchAttributes(F);
    else if (R.oneIn(12))
      F.Text += R.pick({" noinline optnone", " sanitize_address"});
    F.Text += " {\n";
    for (unsigned Left = R.below(4) + (IsKernel ? 1 : 0); Left != 0; --Left) {
      const std::string Suffix = std::to_string(++Names);
      for (char C : statement(F) + "\n")
        F.Text += C == '#' ? Suffix : std::string(1, C);
    }
    F.Text += "ret void\n}\n";
  }

  RandomCallGraph &Graph;
  Random R;
  unsigned NumKernels = 1 + R.below(3);
  unsigned NumHelpers = 1 + R.below(9);
  bool HasIndirectCalls = R.oneIn(2);
  unsigned Names = 0;
};

} // namespace

RandomCallGraph::RandomCallGraph(unsigned Seed) { Writer(*this, Seed).write(); }

std::string RandomCallGraph::text() const {
  std::string Text = Prologue;
  for (const RandomFunction &F : Functions)
    Text += F.Text;
  return Text;
}

} // namespace gridfold
