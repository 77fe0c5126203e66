#include "Property/RandomKernels.h"

#include "gridfold/Compat/LLVM.h"

#include "Random.h"

#include "Clusters.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {
namespace {

using Name = std::string;

/// Writes one function's body. Offsets are written out here, apart from the optimiser's table.
class BodyWriter {
public:
  BodyWriter(Random &R, bool IsV4, bool HasClusters, const Dispatch &Typical)
      : R(R), IsV4(IsV4), HasClusters(HasClusters), Typical(Typical) {}

  std::string write(ArrayRef<std::string> Callees, bool IsKernel) {
    if (IsKernel && R.oneIn(6))
      record(exchange());
    for (unsigned Left = 1 + R.below(4); Left != 0; --Left) {
      Dim = R.below(NumDims);
      record(HasClusters && R.oneIn(8) ? field(false, 12 + 4 * dim(), 32) : expression());
    }
    if (IsKernel && R.oneIn(2))
      record(indexed());
    if (IsKernel && !HasClusters && R.oneIn(3))
      strideLoop();
    for (const std::string &Callee : Callees)
      call(Callee);
    return Text + "ret void\n}\n";
  }

private:
  template <typename... Ts> Name emit(const char *Format, Ts &&...Operands) {
    const Name Result = "%v" + std::to_string(++Names);
    Text += Result + " = " + compat::formatSome(Format, std::forward<Ts>(Operands)...) + "\n";
    return Result;
  }
  unsigned dim() { return R.oneIn(10) ? R.below(NumDims) : Dim; }
  Name block(bool Hidden) {
    return emit("call ptr addrspace(4) @llvm.amdgcn.{0}.ptr()",
                Hidden ? "implicitarg" : "dispatch");
  }

  Name address(bool Hidden, unsigned Offset) {
    Name Pointer = Hidden && R.oneIn(8) ? "%hidden" : block(Hidden);
    const unsigned First = R.oneIn(3) ? R.below(Offset / 2 + 1) : 0;
    if (First != 0)
      Pointer = emit("getelementptr i16, ptr addrspace(4) {0}, i32 {1}", Pointer, First);
    Name Rest = std::to_string(Offset - 2 * First);
    if (R.oneIn(12)) {
      const Name Odd = emit("trunc i32 %n to i1");
      Rest = emit("select i1 {0}, i32 {1}, i32 {2}", Odd, Rest,
                  Offset - 2 * First + R.pick({0, 2, 6, 72}) * Hidden);
    }
    return emit("getelementptr i8, ptr addrspace(4) {0}, i32 {1}", Pointer, Rest);
  }

  Name field(bool Hidden, unsigned Offset, unsigned Bits) {
    if (R.oneIn(15))
      Offset += R.pick({1, 2, 4});
    if (R.oneIn(15))
      Bits = R.pick({8, 16, 24, 32});
    const char *Volatile = R.oneIn(30) ? "volatile" : "";
    Name V;
    if (R.oneIn(8) && Offset >= 2) {
      const Name Wide =
          emit("load i64, ptr addrspace(4) {0}, align 1", address(Hidden, Offset - 2));
      V = emit("trunc i64 {0} to i{1}", emit("lshr i64 {0}, 16", Wide), Bits);
    } else if (R.oneIn(8)) {
      V = emit(
          "extractelement <2 x i{1}> {0}, i32 0",
          emit("load <2 x i{1}>, ptr addrspace(4) {0}, align 1", address(Hidden, Offset), Bits),
          Bits);
    } else {
      V = emit("load {2} i{1}, ptr addrspace(4) {0}, align 1", address(Hidden, Offset), Bits,
               Volatile);
    }
    return Bits == 32 ? V : emit("{2} i{1} {0} to i32", V, Bits, R.oneIn(15) ? "sext" : "zext");
  }

  /// With clusters the packet does not hold the grid size, and no front end reads it there.
  Name grid() {
    return HasClusters ? binary("mul", count(), size()) : field(false, 12 + 4 * dim(), 32);
  }
  Name count() { return IsV4 ? grid() : field(true, 4 * dim(), 32); }
  Name remainder() { return IsV4 ? size() : field(true, 18 + 2 * dim(), 16); }
  Name size() {
    if (R.oneIn(6))
      return std::to_string(Typical.Block[dim()]);
    return IsV4 || R.oneIn(2) ? field(false, 4 + 2 * dim(), 16) : field(true, 12 + 2 * dim(), 16);
  }
  Name id(const char *Level) {
    return emit("call i32 @llvm.amdgcn.{0}.id.{1}()", Level, "xyz"[dim()]);
  }
  Name binary(const char *Operation, const Name &A, const Name &B, unsigned Bits = 32) {
    const bool Swap =
        R.oneIn(StringRef(Operation) == "add" || StringRef(Operation) == "mul" ? 2 : 25);
    return emit("{0} i{1} {2}, {3}", Operation, Bits, Swap ? B : A, Swap ? A : B);
  }
  Name compare(const Name &A, const Name &B) {
    const char *Test = R.pick({"eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"});
    return R.oneIn(2) ? emit("icmp {0} i32 {1}, {2}", Test, A, B)
                      : emit("icmp {0} i32 {2}, {1}", Test, A, B);
  }
  Name widen(const Name &Condition) { return emit("zext i1 {0} to i32", Condition); }

  Name division() {
    const unsigned Bits = R.oneIn(3) ? 64 : 32;
    auto Wide = [&](const Name &V) { return Bits == 32 ? V : emit("zext i32 {0} to i64", V); };
    Name Dividend = Wide(grid());
    const Name Small = R.pick({"-1", "-1", "-1", "-1", "-2", "0", "1"});
    if (R.oneIn(4))
      Dividend = binary("add", Dividend, Small, Bits);
    else if (R.oneIn(3))
      Dividend = binary("add", Dividend, Wide(binary("add", size(), Small)), Bits);
    else if (R.oneIn(2))
      Dividend = binary("add", binary("add", Dividend, Wide(size()), Bits), Small, Bits);
    // A near miss may be zero, or minus one, by which it is undefined to divide.

    const Name Divisor = R.oneIn(6)
                             ? std::to_string(Typical.Block[dim()])
                             : emit("zext i16 {0} to i32",
                                    emit("load i16, ptr addrspace(4) {0}",
                                         emit("getelementptr i8, ptr addrspace(4) {0}, i32 {1}",
                                              block(false), 4 + 2 * dim())));

    const Name Result =
        emit("{0} i{1} {2}, {3}", R.pick({"udiv", "udiv", "udiv", "urem", "sdiv", "srem"}), Bits,
             Dividend, Wide(Divisor));
    return Bits == 32 ? Result : emit("trunc i64 {0} to i32", Result);
  }

  Name clamp() {
    const Name Grid = grid();
    const Name Id = id("workgroup");
    const Name Rest = binary("sub", Grid, binary("mul", Id, size()));
    const Name Size = size();
    if (R.oneIn(2))
      return emit("call i32 @llvm.{0}.i32(i32 {1}, i32 {2})", R.pick({"umin", "smin", "umax"}),
                  Rest, Size);
    return emit("select i1 {0}, i32 {1}, i32 {2}", compare(Rest, Size), Rest, Size);
  }

  /// Every work-item sees the sum of all their values, but only if both barriers hold.
  Name exchange() {
    constexpr StringLiteral Barrier = "call void @llvm.amdgcn.s.barrier()\n";
    Text += "store i32 0, ptr addrspace(3) @sum\n" + Barrier.str();
    emit("atomicrmw add ptr addrspace(3) @sum, i32 {0} monotonic", leaf());
    Text += Barrier;
    return emit("load i32, ptr addrspace(3) @sum");
  }

  Name leaf() {
    if (HasClusters && R.oneIn(4))
      return id("cluster");
    switch (R.below(6)) {
    case 0:
      return grid();
    case 1:
      return count();
    case 2:
      return remainder();
    case 3:
      return size();
    case 4:
      return id("workitem");
    default:
      return id("workgroup");
    }
  }

  Name cast(const Name &V) { return emit("{0} i32 {1} to i64", R.pick({"zext", "sext"}), V); }

  /// Sums and products of sizes, in 32 and 64 bits, which may or may not fit in fewer.
  Name wideIndex(unsigned Depth) {
    if (Depth == 0) {
      const Name Narrow = R.oneIn(3) ? binary(R.pick({"add", "sub", "mul"}), leaf(), id("workitem"))
                          : R.oneIn(2) ? id("workitem")
                                       : leaf();
      return R.oneIn(6) ? "%size" : cast(Narrow);
    }
    const Name Left = wideIndex(Depth - 1);
    if (R.oneIn(3))
      return emit("{0} i64 {1}, {2}", R.pick({"shl", "mul", "add"}), Left, R.pick({1, 3, 24, 31}));
    return binary(R.pick({"add", "add", "sub", "mul"}), Left, wideIndex(Depth - 1), 64);
  }

  /// Reads memory that holds its own offsets, so the result shows which address was used.
  Name indexed() {
    Dim = 0;
    const Name Index = wideIndex(R.below(3));
    if (R.oneIn(4))
      return widen(
          emit("icmp {0} i64 {1}, {2}", R.pick({"ult", "slt", "sge", "eq"}), Index, wideIndex(1)));
    if (R.oneIn(4))
      return emit("trunc i64 {0} to i32",
                  emit("{0} i64 {1}, 7", R.pick({"sdiv", "udiv", "srem"}), Index));
    const int Reach = RandomKernelInput / 8;
    const Name Within =
        emit("icmp ult i64 {0}, {1}",
             R.oneIn(2) ? Index : emit("add i64 {0}, {1}", Index, Reach / 2), Reach / 2);
    return readIf(Within, [&] {
      const Name Middle =
          emit("getelementptr i8, ptr addrspace(1) %in, i64 {0}", RandomKernelInput / 2);
      return emit("getelementptr i32, ptr addrspace(1) {0}, i64 {1}", Middle, Index);
    });
  }

  Name readIf(const Name &Within, function_ref<Name()> Address) {
    const std::string Label = std::to_string(++Names);
    Text += formatv(
        "br label %from{1}\nfrom{1}:\nbr i1 {0}, label %read{1}, label %next{1}\nread{1}:\n",
        Within, Label);
    const Name Read = emit("load i32, ptr addrspace(1) {0}, align 1", Address());
    Text += formatv("br label %next{0}\nnext{0}:\n", Label);
    return emit("phi i32 [{0}, %read{1}], [0, %from{1}]", Read, Label);
  }

  /// A grid-stride loop, or nearly one, for at most a few trips.
  void strideLoop() {
    Dim = 0;
    const Name Size = emit("trunc i64 %size to i32");
    const Name Start = binary("add", binary("mul", id("workgroup"), size()), id("workitem"));
    const Name Step = R.oneIn(4) ? size() : binary("mul", count(), size());
    record(widen(compare(Start, Size)));
    const std::string Label = std::to_string(++Names);
    Text += formatv("br label %from{0}\nfrom{0}:\nbr label %loop{0}\nloop{0}:\n"
                    "%index{0} = phi i32 [{1}, %from{0}], [%step{0}, %again{0}]\n"
                    "%trips{0} = phi i32 [0, %from{0}], [%more{0}, %again{0}]\n"
                    "%more{0} = add i32 %trips{0}, 1\n%step{0} = add i32 %index{0}, {2}\n",
                    Label, Start, Step);
    const Name Offset = emit("zext i32 %index{0} to i64", Label);
    record(R.oneIn(2) ? widen(emit("icmp slt i64 {0}, 5", cast("%index" + Label)))
                      : readIf(emit("icmp ult i64 {0}, {1}", Offset, RandomKernelInput - 4), [&] {
                          return emit("getelementptr i8, ptr addrspace(1) %in, i64 {0}", Offset);
                        }));
    Text += formatv("br i1 {0}, label %again{1}, label %next{1}\nagain{1}:\n",
                    emit("icmp ult i32 %trips{0}, 3", Label), Label);
    Text += formatv(
        "br i1 {0}, label %loop{1}, label %next{1}\nnext{1}:\n",
        emit("icmp {0} i32 %step{1}, {2}", R.pick({"slt", "ult", "ult", "sle", "ne"}), Label, Size),
        Label);
  }

  Name expression() {
    switch (R.below(9)) {
    case 0:
    case 1:
      return division();
    case 2:
      return clamp();
    case 3: {
      const Name Id = id("workgroup");
      return widen(compare(Id, count()));
    }
    case 4: {
      const Name Grid = grid();
      const Name Count = count();
      const Name Full = binary("mul", Count, size());
      return R.oneIn(2) ? binary("sub", Grid, Full) : widen(compare(Grid, Full));
    }
    case 5: {
      const Name First = leaf();
      return widen(compare(First, leaf()));
    }
    case 6: {
      const uint32_t Near = R.pick(
          {0U, 1U, Typical.Block[Dim], Typical.Grid[Dim], Typical.Grid[Dim] / Typical.Block[Dim]});
      return widen(compare(leaf(), std::to_string(static_cast<int32_t>(Near + R.below(3) - 1))));
    }
    default:
      return leaf();
    }
  }

  /// The result depends on every value and on their order.
  void record(const Name &V) {
    const Name Slot =
        emit("getelementptr i32, ptr addrspace(1) %out, i32 {0}", R.below(RandomKernelOutput / 4));
    const Name Old =
        emit("mul i32 {0}, 16777619", emit("load volatile i32, ptr addrspace(1) {0}", Slot));
    Text += formatv("store volatile i32 {0}, ptr addrspace(1) {1}\n",
                    emit("add i32 {0}, {1}", Old, V), Slot);
  }

  void call(const std::string &Callee) {
    const std::string Label = std::to_string(++Names);
    Text += formatv("br i1 {0}, label %call{1}, label %next{1}\ncall{1}:\n",
                    R.oneIn(2) ? "true" : emit("icmp ne i32 {0}, 0", expression()), Label);
    const Name Target =
        R.oneIn(4) ? emit("select i1 {0}, ptr {1}, ptr @idle", emit("trunc i32 %n to i1"), Callee)
                   : Callee;
    Text += formatv("call void {0}(ptr addrspace(1) %out, i32 %n, ptr addrspace(4) {1})\nbr label "
                    "%next{2}\nnext{2}:\n",
                    Target, block(true), Label);
  }

  Random &R;
  bool IsV4;
  bool HasClusters;
  const Dispatch &Typical;
  std::string Text;
  unsigned Names = 0;
  unsigned Dim = 0;
};

/// Chooses launches first, and then promises that all of them keep, often exactly.
std::string planLaunches(Random &R, bool HasClusters, std::vector<Dispatch> &Launches) {
  const bool Uniform = HasClusters || R.oneIn(2);
  const Dim3<uint32_t> Cluster{R.pick({2U, 4U}), R.pick({1U, 2U}), 1};
  const bool Required = R.oneIn(2);
  uint32_t MaxFlat = 0;
  Dim3<uint32_t> MaxGroups{};
  Dim3<uint32_t> MinGroups{MaxU32, MaxU32, MaxU32};
  for (unsigned Index = 0; Index < 4; ++Index) {
    Dispatch L;
    L.MaxGroups = 3;
    L.Block = {R.pick({1U, 2U, 3U, 8U, 16U}), R.pick({1U, 1U, 2U, 3U}), R.pick({1U, 1U, 2U})};
    if (R.oneIn(10))
      L.Block =
          R.pick<Dim3<uint32_t>>({{256, 1, 1}, {1, 300, 1}, {64, 1, 1}, {65, 1, 1}, {33, 1, 1}});
    if (Required && Index != 0)
      L.Block = Launches.front().Block;
    for (unsigned D = 0; D < NumDims; ++D) {
      const uint32_t Size = L.Block[D];
      L.Grid[D] = R.oneIn(10) ? R.pick({MaxU32, MaxU32 - Size, 1U << 31, (1U << 31) + Size})
                              : 1 + R.below(R.pick<size_t>({1, 4}) * Size);
      if (Uniform)
        L.Grid[D] = std::max(L.Grid[D] / Size, 1U) * Size;
      if (HasClusters) {
        L.Cluster[D] = Cluster[D];
        L.Grid[D] = (1 + R.below(3)) * Cluster[D] * Size;
      }
      MaxGroups[D] = std::max(MaxGroups[D], divideCeil(L.Grid[D], Size));
      MinGroups[D] = std::min(MinGroups[D], divideCeil(L.Grid[D], Size));
    }
    MaxFlat = std::max(MaxFlat, volume(L.Block));
    Launches.push_back(L);
  }
  std::string Text = formatv(R"("uniform-work-group-size"="{0}")", Uniform);
  if (R.oneIn(2))
    Text += formatv(R"( "amdgpu-flat-work-group-size"="1,{0}")", MaxFlat);
  if (R.oneIn(2))
    Text += formatv(R"( "amdgpu-max-num-workgroups"="{0},{1},{2}")",
                    R.oneIn(4) ? MaxU32 : MaxGroups[0], MaxGroups[1], MaxGroups[2]);
  if (R.oneIn(4))
    Text += formatv(R"( "gridfold-min-num-workgroups"="{0},{1},{2}")", MinGroups[0], MinGroups[1],
                    MinGroups[2]);
  if (HasClusters && R.oneIn(2))
    Text += formatv(R"( "amdgpu-cluster-dims"="{0},{1},1")", Cluster[0], Cluster[1]);
  const Dim3<uint32_t> Shape = Launches.front().Block;
  if (Required)
    Text += formatv(" !reqd_work_group_size !{{i32 {0}, i32 {1}, i32 {2}}", Shape[0], Shape[1],
                    Shape[2]);
  return Text;
}

} // namespace

RandomKernels::RandomKernels(unsigned Seed, unsigned Count) {
  Random R(Seed);
  const int Version = R.pick({400, 500, 500, 600});
  const StringRef Cpu = R.pick({"gfx803", "gfx90a", "gfx1100", latestProcessor()});
  const bool HasClusters = Cpu == "gfx1250" && Version == 600;
  constexpr const char *Parameters = "ptr addrspace(1) %out, i32 %n";
  Text = formatv(R"(target triple = "amdgcn-amd-amdhsa"
attributes #0 = {{ "target-cpu"="{0}" }
!llvm.module.flags = !{{!0}
!0 = !{{i32 1, !"amdhsa_code_object_version", i32 {1}}
@sum = internal addrspace(3) global i32 poison
define internal void @idle({2}, ptr addrspace(4) %hidden) #0 {{ ret void }
)",
                 Cpu, Version, Parameters);
  std::vector<std::string> Helpers;
  // A recent helper, so that some have one caller and some have several.
  auto SomeCallees = [&] {
    std::vector<std::string> Callees;
    if (!Helpers.empty() && R.oneIn(2))
      Callees.push_back(Helpers[Helpers.size() - 1 - R.below(std::min<size_t>(Helpers.size(), 2))]);
    return Callees;
  };
  for (unsigned Index = 0; Index < Count; ++Index) {
    RandomKernel &Kernel = Kernels.emplace_back();
    Kernel.Name = "k" + std::to_string(Index);
    const std::string Promises = planLaunches(R, HasClusters, Kernel.Launches);
    Kernel.Shortfall = R.pick({0U, 0U, 1U});
    const char *Coverage = R.oneIn(4)                             ? ""
                           : Kernel.Shortfall == 0 && !R.oneIn(3) ? R"("gridfold-grid"="equals")"
                                                                  : R"("gridfold-grid"="covers")";
    if (R.oneIn(2)) {
      const std::string Helper = "@h" + std::to_string(Index);
      Text += formatv("define {0} void {1}({2}, ptr addrspace(4) %hidden) #0 {{\n",
                      R.pick({"internal", "internal", "internal", "", "linkonce_odr"}), Helper,
                      Parameters);
      Text += BodyWriter(R, Version == 400, HasClusters, Kernel.Launches.front())
                  .write(SomeCallees(), false);
      Helpers.push_back(Helper);
    }
    Text += formatv(
        "define amdgpu_kernel void @{0}({1}, ptr addrspace(1) %in, i64 {3} %size) #0 {2} {{\n"
        "%hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()\n",
        Kernel.Name, Parameters, Promises, Coverage);
    Text += BodyWriter(R, Version == 400, HasClusters, Kernel.Launches.front())
                .write(SomeCallees(), true);
  }
}

} // namespace gridfold
