#include "gridfold/AMDGPU/Processor.h"

#include "gridfold/Compat/BackEnd.h"
#include "gridfold/Compat/LLVM.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace gridfold {
namespace {

constexpr uint32_t KiB = 1024;

uint32_t wavesAllowedBySgprs(const Processor &P, uint32_t Sgprs) {
  if (P.Major >= 10)
    return P.MaxWavesPerEu;
  const uint32_t File = P.Major >= 8 ? 800 : 512;
  return File / std::max(Sgprs, 1U);
}

} // namespace

const Target &amdgcnTarget() { return compat::amdgcnTarget(); }

bool isKnownProcessor(StringRef Name) { return AMDGPU::parseArchAMDGCN(Name) != AMDGPU::GK_NONE; }

Processor Processor::get(StringRef Name, StringRef Features) {
  Processor P;
  if (!isKnownProcessor(Name))
    return P;
  const StringSet<> Enabled = compat::featuresOf(Name, to_vector(split(Features, ',')));
  auto Has = [&](StringRef Feature) { return Enabled.contains(Feature); };

  P.IsKnown = true;
  P.Major = AMDGPU::getIsaVersion(Name).Major;
  P.HasApertureRegisters = Has("aperture-regs");
  P.HasDoorbellId = P.Major >= 9;
  P.SharesAgprFile = Has("gfx90a-insts");
  // LLVM 21 knows gfx1250, but not that it has them.
  P.HasClusters = Has("clusters") || Has("gfx1250-insts");
  // Of the gfx90a cards, MI210 lacks the firmware.
  P.PreloadsArguments = Has("kernarg-preload") && Has("gfx940-insts") && compat::PreloadsSafely;
  P.WaveSize = Has("wavefrontsize64") && !Has("wavefrontsize32") ? 64 : 32;

  P.LdsBytes = 64 * KiB;
  for (uint32_t Size : {32 * KiB, 160 * KiB, 320 * KiB})
    if (Has("addressablelocalmemorysize" + utostr(Size)) || Has("localmemorysize" + utostr(Size)))
      P.LdsBytes = Size;

  P.MaxGroupLds = P.LdsBytes;
  // A register field holds a wave's scratch, in units of 256 bytes from gfx11 and of 1024 before.
  const uint32_t FieldBits = P.Major >= 12 ? 18 : P.Major == 11 ? 15 : 13;
  P.MaxScratch = (P.Major >= 11 ? 256 : KiB) * ((1U << FieldBits) - 1) / P.WaveSize;
  if (Has("1024-addressable-vgprs"))
    P.MaxVgprs = P.WaveSize == 32 ? 1024 : 512;
  if (P.SharesAgprFile) {
    P.MaxVgprs = 512;
    P.MaxWavesPerEu = 8;
    P.VgprFile = 512;
    P.VgprGranule = 8;
  } else if (P.Major >= 10) {
    const bool IsRdna1 = !Has("gfx10-3-insts");
    const bool HasLargeFile = Has("allocate1_5xvgprs") || Has("1536-physical-vgprs");
    const uint32_t Halves = P.WaveSize / 32;
    P.MaxWavesPerEu = IsRdna1 ? 20 : 16;
    P.VgprFile = (HasLargeFile ? 1536 : 1024) / Halves;
    P.VgprGranule = (HasLargeFile ? 24 : IsRdna1 ? 8 : 16) / Halves;
    // By default a work-group has a pair of compute units to itself.
    if (!Has("cumode")) {
      P.LdsBytes *= 2;
      P.MaxBarriers *= 2;
    } else if (!Has("gfx1250-insts")) {
      P.EusPerCu = 2;
    }
  }
  return P;
}

Processor Processor::of(const KernelFigures &K) {
  const std::string Features = std::string(K.CuMode ? "+cumode," : "") +
                               (K.WaveSize == 64 ? "+wavefrontsize64" : "+wavefrontsize32");
  // A library has thousands of kernels for a few processors. A static object's destructor may
  // launch one, after this thread's own have run.
  thread_local auto &Known = *new StringMap<Processor>;
  auto [It, IsNew] = Known.try_emplace(K.Processor + Features);
  if (IsNew)
    It->second = get(StringRef(K.Processor).split(':').first, Features);
  return It->second;
}

uint32_t Processor::minWavesPerEu(uint32_t BlockSize) const {
  return divideCeil(divideCeil(std::max(BlockSize, 1U), WaveSize), EusPerCu);
}

uint32_t Processor::vgprBudget(uint32_t BlockSize) const {
  return std::min(alignDown(VgprFile / minWavesPerEu(BlockSize), VgprGranule), MaxVgprs);
}

uint32_t Processor::occupancy(const ResourceUse &Use) const {
  const uint32_t ByVgprs = VgprFile / alignTo(std::max(Use.Vgprs, 1U), VgprGranule);
  const uint32_t ByRegisters =
      std::min({MaxWavesPerEu, ByVgprs, wavesAllowedBySgprs(*this, Use.Sgprs)});
  const uint32_t WavesPerGroup = divideCeil(std::max(Use.BlockSize, 1U), WaveSize);
  if (WavesPerGroup > ByRegisters * EusPerCu)
    return 0;

  uint32_t Groups = MaxWavesPerEu * EusPerCu / WavesPerGroup;
  if (WavesPerGroup > 1)
    Groups = std::min(Groups, MaxBarriers);
  if (Use.LdsBytes != 0)
    Groups = std::min(Groups, LdsBytes / Use.LdsBytes);
  return std::min(ByRegisters, divideCeil(Groups * WavesPerGroup, EusPerCu));
}

StringRef Processor::occupancyLimit(const ResourceUse &Use) const {
  const uint32_t Waves = occupancy(Use);
  if (Waves == MaxWavesPerEu)
    return "hardware";
  // Where several allow no more, the first is named.
  if (occupancy({0, 0, 0, Use.BlockSize}) == Waves)
    return "block size";
  if (occupancy({Use.Vgprs, 0, 0, Use.BlockSize}) == Waves)
    return "VGPRs";
  return occupancy({0, 0, Use.LdsBytes, Use.BlockSize}) == Waves ? "LDS" : "SGPRs";
}

std::string Processor::whyRefused(const Dim3<uint32_t> &Grid, const Dim3<uint32_t> &Block) const {
  constexpr uint32_t MaxGfx12Groups = 65536;
  if (is_contained(Grid, 0U))
    return "the grid is empty";
  if (is_contained(Block, 0U))
    return "the block is empty";
  for (unsigned D = 0; D < NumDims; ++D) {
    if (const uint64_t Threads = uint64_t{Grid[D]} * Block[D]; Threads > MaxU32)
      return formatv("the grid has {0} threads in {1}, and the limit is {2}", Threads, "xyz"[D],
                     MaxU32);
    if (Major == 12 && D != 0 && Grid[D] > MaxGfx12Groups)
      return formatv("the grid has {0} blocks in {1}, and the limit is {2}", Grid[D], "xyz"[D],
                     MaxGfx12Groups);
  }
  return "";
}

std::string Processor::whyNoRoom(uint64_t StaticLds, uint64_t DynamicLds) const {
  if (!IsKnown || SaturatingAdd(StaticLds, DynamicLds) <= MaxGroupLds)
    return "";
  return formatv(
      "{0} bytes of static and {1} of dynamic LDS are more than the {2} that a block can have",
      StaticLds, DynamicLds, MaxGroupLds);
}

} // namespace gridfold
