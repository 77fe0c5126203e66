#include "gridfold/AMDGPU/Processor.h"

#include "gridfold/Compat/BackEnd.h"
#include "gridfold/Compat/LLVM.h"

#include "llvm/ADT/StringExtras.h"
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
  P.WaveSize = Has("wavefrontsize64") && !Has("wavefrontsize32") ? 64 : 32;

  P.LdsBytes = 64 * KiB;
  for (uint32_t Size : {32 * KiB, 160 * KiB, 320 * KiB})
    if (Has("addressablelocalmemorysize" + utostr(Size)) || Has("localmemorysize" + utostr(Size)))
      P.LdsBytes = Size;

  P.MaxGroupLds = P.LdsBytes;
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
  // A library has thousands of kernels for a few processors.
  thread_local StringMap<Processor> Known;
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

} // namespace gridfold
