#include "IrEngine.h"

#include "gridfold/Compat/BackEnd.h"
#include "gridfold/Launch/LaunchBounds.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;

namespace gridfold {
namespace {

Region mapLow(size_t Size) {
  constexpr uintptr_t Step = 64 << 20;
  for (uintptr_t At = Step * 8; At + Size <= MaxU32; At += Step)
    if (mmap(bit_cast<void *>(At), Size, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1,
             0) == bit_cast<void *>(At))
      return {At, Size};
  report_fatal_error("gridfold cannot reserve address space for work-items",
                     /*gen_crash_diag=*/false);
}

/// The numbers of an attribute, if it has \p Count of them.
std::optional<Dim3<uint32_t>> numbersOf(const Function &F, StringRef Name, size_t Count) {
  Dim3<uint32_t> Numbers{};
  SmallVector<StringRef> Parts;
  F.getFnAttribute(Name).getValueAsString().split(Parts, ',');
  if (Parts.size() != Count)
    return std::nullopt;
  for (auto [Part, Number] : zip(Parts, Numbers))
    if (Part.trim().getAsInteger(0, Number))
      return std::nullopt;
  return Numbers;
}

} // namespace

IrEngine &IrEngine::get() {
  static IrEngine *const Only = [] {
    auto *M = new IrEngine;
    M->Lds = mapLow(size_t{64} << 20);
    M->Stacks = mapLow(MaxFlatSize * StackSize);
    for (size_t Guard = 0; Guard < M->Stacks.Size; Guard += StackSize)
      mprotect(M->Stacks.data() + Guard, getpagesize(), PROT_NONE);
    return M;
  }();
  return *Only;
}

std::pair<Region, const char *> IrEngine::ldsAt(uintptr_t Address) const {
  const auto After =
      partition_point(*LdsVariables, [&](const auto &Each) { return Each.first.Begin <= Address; });
  if (After == LdsVariables->begin())
    return {{Lds.Begin + DynamicLdsAt, Launch->DynamicLds}, "the dynamic LDS"};
  return {After[-1].first, After[-1].second.c_str()};
}

// The attributes are named and parsed again here, so that a mistake in the optimiser's reading of
// them does not cancel out.
StatedBounds StatedBounds::of(const llvm::Function &F) {
  StatedBounds B;
  B.Function = F.getName();
  B.Uniform = compat::isUniform(F);
  B.Flat = LaunchBounds::AnySize;
  if (const auto Flat = numbersOf(F, "amdgpu-flat-work-group-size", 2))
    B.Flat = B.Flat.meet({(*Flat)[0], (*Flat)[1]});
  B.Cluster = numbersOf(F, "amdgpu-cluster-dims", NumDims);
  const auto MaxGroups = numbersOf(F, "amdgpu-max-num-workgroups", NumDims);
  const auto MinGroups = numbersOf(F, "gridfold-min-num-workgroups", NumDims);
  const auto MaxBlock = numbersOf(F, "gridfold-max-work-group-shape", NumDims);
  const MDNode *Required = F.getMetadata("reqd_work_group_size");
  for (unsigned D = 0; D < NumDims; ++D) {
    B.Groups[D] = {MinGroups ? (*MinGroups)[D] : 1, MaxGroups ? (*MaxGroups)[D] : MaxU32};
    B.Block[D] = {1, MaxBlock ? (*MaxBlock)[D] : MaxU32};
    if (Required && Required->getNumOperands() == NumDims)
      if (const auto *Size = mdconst::dyn_extract_or_null<ConstantInt>(Required->getOperand(D)))
        B.Block[D] = Interval::exactly(Size->getLimitedValue(MaxU32));
  }
  return B;
}

std::string StatedBounds::violationBy(const Dispatch &Launch) const {
  auto Outside = [&](const Twine &What, uint32_t Value, Interval Allowed) {
    return formatv("{0} is {1}, but '{2}' allows {3}..{4}", What.str(), Value, Function,
                   Allowed.Min, Allowed.Max)
        .str();
  };
  if (!Flat.contains(volume(Launch.Block)))
    return Outside("the block size", volume(Launch.Block), Flat);
  const Dim3<uint32_t> Counts = groupCounts(Launch);
  for (unsigned D = 0; D < NumDims; ++D) {
    if (!Block[D].contains(Launch.Block[D]))
      return Outside("the block size in " + Twine("xyz"[D]), Launch.Block[D], Block[D]);
    if (!Groups[D].contains(Counts[D]))
      return Outside("the number of groups in " + Twine("xyz"[D]), Counts[D], Groups[D]);
    if (Uniform && Launch.Grid[D] % Launch.Block[D] != 0)
      return "the grid has a partial group, but '" + Function + "' is uniform";
  }
  constexpr Dim3<uint32_t> AnyShape{MaxFlatSize, MaxFlatSize, MaxFlatSize};
  if (Cluster && (*Cluster == AnyShape ? Launch.Cluster[0] == 0 : *Cluster != Launch.Cluster))
    return "the clusters are not those that '" + Function + "' states";
  return "";
}

void describeLaunch(const Dispatch &Launch, AbiVersion Version, MutableArrayRef<uint8_t> Packet,
                    MutableArrayRef<uint8_t> Hidden) {
  std::ranges::fill(Packet, 0);
  std::ranges::fill(Hidden, 0);
  for (const AbiField &Field : AbiLayout(Version).fields()) {
    const uint32_t Grid = Launch.Grid[Field.Dim];
    const uint32_t Size = Launch.Block[Field.Dim];
    uint32_t Value = NumDims;
    if (Field.What == Quantity::GroupSize)
      Value = Size;
    else if (Field.What == Quantity::BlockCount)
      Value = Grid / Size;
    else if (Field.What == Quantity::Remainder)
      Value = Grid % Size;
    else if (Field.What == Quantity::GridSize)
      Value = Grid;
    std::memcpy(&(Field.Block == AbiBlock::Packet ? Packet : Hidden)[Field.Offset], &Value,
                Field.Size);
  }
  support::endian::write16le(&Packet[PacketSetupOffset], NumDims);
  int64_t Slot = 0;
  while (!AbiLayout(Version).inputsOfHiddenBytes(Slot, Slot + 1).contains(Input::HostcallPtr))
    Slot += sizeof(void *);
  support::endian::write64le(&Hidden[Slot], reinterpret_cast<uintptr_t>(emptyHostcallBuffer()));
  if (Version == AbiVersion::V5)
    support::endian::write32le(&Hidden[HiddenDynamicLdsOffset], Launch.DynamicLds);
  if (volume(Launch.Cluster) <= 1)
    return;
  // With clusters, the packet holds their counts and their shape in place of the grid size.
  const Dim3<uint32_t> Groups = groupCounts(Launch);
  const struct {
    uint32_t CountX;
    std::array<uint16_t, 2> CountsYZ;
    std::array<uint8_t, 4> Shape;
  } Clusters{Groups[0] / Launch.Cluster[0],
             {static_cast<uint16_t>(Groups[1] / Launch.Cluster[1]),
              static_cast<uint16_t>(Groups[2] / Launch.Cluster[2])},
             {static_cast<uint8_t>(Launch.Cluster[0]), static_cast<uint8_t>(Launch.Cluster[1]),
              static_cast<uint8_t>(Launch.Cluster[2]), 0}};
  const AbiField &Grid = *AbiLayout(Version).find(AbiBlock::Packet, Quantity::GridSize, 0);
  std::memcpy(&Packet[Grid.Offset], &Clusters, sizeof Clusters);
}

void stopRun(uint32_t Kind, const char *Why) {
  abandonRun(static_cast<RunResult::Kind>(Kind), Why);
}

void checkBounds(const StatedBounds *Bounds) {
  static std::string &Violation = *new std::string;
  Violation = Bounds->violationBy(*IrEngine::get().Launch);
  if (!Violation.empty())
    stopRun(RunResult::Violation, Violation.c_str());
}

void checkHiddenRead(const uint8_t *Address, uint64_t Size) {
  const IrEngine &M = IrEngine::get();
  const int64_t Offset = Address - M.Hidden;
  if (Offset <= -static_cast<int64_t>(Size) || Offset >= static_cast<int64_t>(HiddenBlockSize))
    return;
  const InputSet Read =
      AbiLayout(M.Version).inputsOfHiddenBytes(Offset, Offset + static_cast<int64_t>(Size));
  static std::string &Violation = *new std::string;
  for (Input I : allInputs()) {
    if (!Read.contains(I) || (M.UnfilledSlots & InputSet{I}.bits()) == 0)
      continue;
    Violation = ("a read of " + inputName(I) + ", which was given up").str();
    stopRun(RunResult::Violation, Violation.c_str());
  }
}

} // namespace gridfold
